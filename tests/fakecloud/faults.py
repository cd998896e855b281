"""Faults that a test has asked for. Used under the core's lock."""

from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from http import HTTPStatus
from typing import Any

from .calls import Entry
from .settings import check_fields, names_action

KINDS = ("error", "throttle", "lost_reply", "between_pages", "shortage", "hold", "failed_operation", "unreachable")


@dataclass(eq=False)
class Fault:
    kind: str
    action: str = "*"
    caller: str = "*"
    skip: int = 0
    count: int | None = None
    code: str | None = None
    message: str | None = None
    status: int | None = None
    type: str = "*"
    subnet: str = "*"
    zone: str = "*"
    at_once: bool = False
    market: str = "*"
    capacity: int = 0
    after: int = 1

    @staticmethod
    def parse(values: dict[str, Any]) -> "Fault":
        check_fields(Fault, values)
        if values.get("kind") not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}")
        fault = Fault(**values)
        if fault.market not in ("*", "spot", "on-demand"):
            raise ValueError("market must be spot or on-demand")
        if fault.after < 1 or min(fault.skip, fault.capacity, fault.count or 0) < 0:
            raise ValueError("after starts at 1; skip, count and capacity at 0")
        if fault.status is not None:
            HTTPStatus(fault.status)
        return fault

    def concerns(self, call: Entry) -> bool:
        return (
            self.count != 0
            and names_action(self.action, call.service, call.action)
            and fnmatchcase(call.caller, self.caller)
        )

    def spend(self) -> None:
        if self.count:
            self.count -= 1


class Faults:
    def __init__(self) -> None:
        self.active: list[Fault] = []
        self.held: Entry | None = None
        # Counts holds, so that a call which slept through a whole one is dropped too.
        self.holds = 0

    def clear(self) -> None:
        self.active = []
        self.held = None

    def strike(self, call: Entry, *kinds: str) -> Fault | None:
        """The first fault of these kinds that is due on this call."""
        for fault in self.active:
            if fault.kind in kinds and fault.concerns(call):
                if fault.skip == 0:
                    fault.spend()
                    return fault
                fault.skip -= 1
        return None

    def shortages(self, call: Entry, instance_type: str, subnet: str, zone: str, market: str) -> list[Fault]:
        return [
            fault
            for fault in self.active
            if fault.kind == "shortage"
            and fault.concerns(call)
            and fnmatchcase(instance_type, fault.type)
            and fnmatchcase(subnet, fault.subnet)
            and fnmatchcase(zone, fault.zone)
            and fnmatchcase(market, fault.market)
        ]

    def unreachable(self, call: Entry, zones: Collection[str]) -> list[str]:
        """Those of the zones that this call cannot see into."""
        lost = []
        for fault in self.active:
            if fault.kind == "unreachable" and fault.concerns(call):
                if matching := [zone for zone in zones if fnmatchcase(zone, fault.zone)]:
                    fault.spend()
                    lost += matching
        return sorted(set(lost))

    def begins_hold(self, call: Entry) -> bool:
        if call.caller != "operator" or not call.mutates:
            return False
        for fault in self.active:
            if fault.kind == "hold" and fault.concerns(call):
                fault.after -= 1
                if fault.after == 0:
                    self.held = call
                    self.holds += 1
                    return True
        return False
