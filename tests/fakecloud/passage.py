"""The way of every API call in either cloud: its latency, its faults and its entry in the log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from .calls import Entry
from .core import Core
from .faults import Fault
from .httpd import Reply, Request


class Withheld(Exception):
    """The connection closes without a reply."""


class Passage:
    def __init__(self, core: Core, entry: Entry, request: Request) -> None:
        self._core = core
        self._entry = entry
        entry.keep_request(request)
        core.log.append(entry)
        self._half_latency = core.settings.latency_of(entry.service, entry.action) / 2
        self._holds_before = core.faults.holds - (core.faults.held is not None)
        self._travel()

    @contextmanager
    def acting(self, reachable: bool, later_page: bool) -> Iterator[Fault | None]:
        """Under the lock, around the call's effect. Gives the fault with which the call must fail instead."""
        faults, entry = self._core.faults, self._entry
        if entry.caller == "operator" and faults.holds > self._holds_before:
            entry.fault = "withheld"
            self._wait_out(faults.held)
            raise Withheld
        if not reachable:
            entry.fault = "unreachable"
            raise Withheld
        try:
            if fault := faults.strike(entry, "error", "throttle", *(["between_pages"] if later_page else [])):
                entry.fault = fault.kind
            elif faults.strike(entry, "lost_reply"):
                entry.fault = "lost_reply"
            yield fault
        finally:
            # Under the same lock as the effect, so that no other call of the operator's slips in after it.
            if faults.begins_hold(entry):
                entry.fault = "hold"
                self._core.changed.notify_all()

    def leave(self, reply: Reply | None) -> Reply | None:
        entry = self._entry
        if reply:
            entry.status = reply.status
            entry.keep_reply(reply)
            self._travel()
        entry.end = time.time()
        if entry.fault == "hold":
            self._wait_out(entry)
        return None if entry.fault in ("hold", "lost_reply") else reply

    def _travel(self) -> None:
        if self._half_latency > 0:
            time.sleep(self._half_latency)

    def _wait_out(self, held: Entry | None) -> None:
        with self._core:
            self._core.changed.wait_for(lambda: held is None or self._core.faults.held is not held)
