"""bulkInsert, in a zone or in a region."""

import re
import time
import uuid
from collections import Counter
from dataclasses import dataclass

from ..errors import ApiError, Json, OperationError, bad_request, invalid
from ..methods import Call
from ..places import REGIONS
from ..records import Vm
from ..shapes import Int64, Map, check_name, merged
from . import launch, lifecycle, operations, properties, quotas, templates
from .catalogue import zone_offers
from .launch import Stock
from .operations import operating
from .plan import Plan

MOST_VMS, MOST_AT_ONCE, MOST_A_SECOND = 5000, 10, 20
ZONAL = {
    "count": Int64,
    "minCount": Int64,
    "namePattern": str,
    "perInstanceProperties": Map({"name": str, "hostname": str}),
    "instanceProperties": properties.PROPERTIES,
    "sourceInstanceTemplate": str,
}
LOCATION = {"preference": "ALLOW|DENY", "constraints": {"maxCount": int}}
REGIONAL = ZONAL | {"locationPolicy": {"locations": Map(LOCATION), "targetShape": "ANY|ANY_SINGLE_ZONE|BALANCED"}}


@dataclass(eq=False)
class Site:
    plan: Plan
    stock: Stock
    most: int  # by the request's own constraint

    def room(self) -> int:
        return min(self.most, self.stock.room())


def _check_rate(call: Call) -> None:
    project, now = call.project.id, time.monotonic()
    recent = call.world.bulk_requests[project]
    while recent and recent[0] < now - 1:
        recent.popleft()
    if call.world.bulk_operations[project] >= MOST_AT_ONCE:
        raise ApiError(403, "rateLimitExceeded", "Rate Limit Exceeded", "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED")
    if call.core.settings.token_buckets and len(recent) >= MOST_A_SECOND:
        raise ApiError(403, "rateLimitExceeded", "Rate Limit Exceeded", "RATE_LIMIT_EXCEEDED")
    recent.append(now)


def _names(call: Call, zones: list[str]) -> list[str]:
    given, pattern = list(call.body.get("perInstanceProperties", {})), call.body.get("namePattern")
    count = int(call.body.get("count", len(given)))
    if not 1 <= count <= MOST_VMS:
        raise invalid("resource.count", count, f"Must be between 1 and {MOST_VMS}.")
    if bool(given) == bool(pattern) or (given and len(given) != count):
        raise bad_request("Give either a namePattern, or perInstanceProperties with as many names as count.")
    if pattern:
        if not (parts := re.fullmatch(r"([^#]*)(#+)([^#]*)", pattern)):
            raise invalid("resource.namePattern", pattern, "It needs one run of # characters.")
        before, digits, after = parts[1], len(parts[2]), parts[3]
        taken = [vm.name for vm in call.world.table(call.project.id, "instances").values() if vm.location in zones]
        numbers = [re.fullmatch(f"{re.escape(before)}([0-9]{{{digits}}}){re.escape(after)}", name) for name in taken]
        first = max((int(number[1]) for number in numbers if number), default=0) + 1
        if first + count > 10**digits:
            raise invalid("resource.namePattern", pattern, "It has too few digits.")
        given = [f"{before}{number:0{digits}}{after}" for number in range(first, first + count)]
    for name in given:
        check_name(name, "resource.perInstanceProperties")
    return given


def _properties(call: Call) -> Json:
    template = call.body.get("sourceInstanceTemplate")
    given = merged(templates.properties_of(call, template) if template else {}, call.body.get("instanceProperties", {}))
    properties.check(given)
    if "/" in given["machineType"]:
        raise OperationError("INTERNAL_ERROR", "Internal error. Please try again or contact Google Support.")
    templates.check_bare_names(given)
    interfaces = given["networkInterfaces"]
    if any("networkIP" in one or any("natIP" in c for c in one.get("accessConfigs", [])) for one in interfaces):
        raise bad_request("VMs that are made in bulk cannot be given an address.")
    return given


def _limits(call: Call, given: Json) -> dict[str, int]:
    """By zone. One that the policy does not name is allowed."""
    if "zone" in call.parts:
        return {call.parts["zone"]: MOST_VMS}
    zones, locations = REGIONS[call.parts["region"]], call.body.get("locationPolicy", {}).get("locations", {})
    if strangers := locations.keys() - {f"zones/{zone}" for zone in zones}:
        raise invalid("resource.locationPolicy.locations", min(strangers), "Must be zones/ZONE, in this region.")
    wishes = {zone: locations.get(f"zones/{zone}", {}) for zone in zones}
    limits = {
        zone: wish.get("constraints", {}).get("maxCount", MOST_VMS)
        for zone, wish in wishes.items()
        if wish.get("preference") != "DENY" and zone_offers(call, zone, given["machineType"])
    }
    if not limits:
        raise bad_request(f"No allowed zone offers the machine type {given['machineType']}.")
    return limits


def _spread(call: Call, sites: list[Site], count: int) -> list[Site]:
    """A site for each VM. Those that fit nowhere go to the first, to fail there."""
    shape = call.body.get("locationPolicy", {}).get("targetShape", "ANY_SINGLE_ZONE")
    if shape == "ANY_SINGLE_ZONE":
        best = max(sites, key=lambda site: min(site.room(), count))
        return [best] * min(count, best.most)
    slots = [(turn, site) for site in sites for turn in range(min(site.room(), count))]
    if shape == "BALANCED":
        slots.sort(key=lambda slot: slot[0])
    failing = [site for site in sites for _ in range(min(site.most, count) - site.room())]
    return ([site for _, site in slots] + failing)[:count]


class Batch:
    """The operation of the whole request. It ends with the last of its VMs' own."""

    def __init__(self, call: Call, least: int) -> None:
        self._call, self._least = call, least
        self.operation = operations.open_operation(call, f"projects/{call.project.id}")
        self.operation["operationGroupId"] = str(uuid.uuid4())
        self._made: list[tuple[Vm, Json]] = []
        self._failed: list[tuple[str, Json, OperationError]] = []
        self._targets: Counter[str] = Counter()
        self._stocks: list[Stock] = []  # one for each VM that was made
        self._unfinished = 1

    def add(self, site: Site, name: str, own: Json) -> None:
        call, scope = self._call, f"zones/{site.plan.zone}"
        self._targets[scope] += 1
        outcome: Vm | OperationError
        try:
            outcome = launch.make(site.plan, site.stock, name, own)
        except OperationError as error:
            outcome = error
        target = f"{site.plan.prefix}/instances/{name}"
        operation = operations.record(call.world, call.project.id, scope, "insert", target, call.token.email)
        operation["operationGroupId"] = self.operation["operationGroupId"]
        if isinstance(outcome, Vm):
            self._made.append((outcome, operation))
            self._stocks.append(site.stock)
        else:
            self._failed.append((scope, operation, outcome))

    def run(self) -> None:
        """VMs that will be rolled back are seen in listings until then, but never boot."""
        call = self._call
        call.world.bulk_operations[call.project.id] += 1
        self._show("CREATING")
        for vm, operation in self._made if len(self._made) >= self._least else ():
            self._start(vm, operation)
        call.core.pass_through(self, "pending", self._count_down)

    def _start(self, vm: Vm, operation: Json) -> None:
        def done(*errors: OperationError) -> None:
            operations.end(self._call.core, operation, *errors)
            self._count_down()

        self._unfinished += 1
        lifecycle.start(self._call.world, vm, done)

    def _count_down(self) -> None:
        self._unfinished -= 1
        if self._unfinished:
            return
        call, errors = self._call, []
        for _, operation, error in self._failed:
            operations.end(call.core, operation, error)
        if len(self._made) < self._least:
            for vm, operation in self._made:
                lifecycle.remove(call.world, vm)
                operations.end(call.core, operation)
            for stock in self._stocks:
                stock.give_back()
            message = f"Requested minimum count of {self._least} VMs could not be created."
            errors = [OperationError("VM_MIN_COUNT_NOT_REACHED", message), *(error for *_, error in self._failed[:1])]
        self._show("DONE", rolled_back=bool(errors))
        operations.end(call.core, self.operation, *errors)
        call.world.bulk_operations[call.project.id] -= 1

    def _show(self, status: str, rolled_back: bool = False) -> None:
        failed = Counter(scope for scope, *_ in self._failed)
        by_zone: Json = {scope: {"status": status, "targetVmCount": count} for scope, count in self._targets.items()}
        for scope, count in self._targets.items() if status == "DONE" else ():
            made = count - failed[scope]
            counts = {"createdVmCount": made, "failedToCreateVmCount": failed[scope]}
            by_zone[scope] |= counts | {"deletedVmCount": made if rolled_back else 0}
        self.operation["instancesBulkInsertOperationMetadata"] = {"perLocationStatus": by_zone}


@operating("instances.bulkInsert", "POST projects/{project}/zones/{zone}/instances/bulkInsert", body=ZONAL)
@operating("regionInstances.bulkInsert", "POST projects/{project}/regions/{region}/instances/bulkInsert", body=REGIONAL)
def bulk_insert(call: Call) -> Json:
    _check_rate(call)
    given = _properties(call)
    limits = _limits(call, given)
    names = _names(call, list(limits))
    least = int(call.body.get("minCount", len(names)))
    if not 1 <= least <= len(names):
        raise invalid("resource.minCount", least, "Must be between 1 and count.")
    plans = [Plan(call, zone, given) for zone in limits]
    for plan in plans:
        for name in names:
            plan.authorize(name)
            launch.disk_paths(plan, name)
        plan.check_account()
    fits, over_quota = quotas.room(call.world, plans[0].prefix, plans[0].all_charges())
    if fits < least:
        raise ApiError(403, "quotaExceeded", over_quota.message)
    chosen = _spread(call, [Site(plan, launch.stock_for(plan), limits[plan.zone]) for plan in plans], len(names))
    wanted = Counter(chosen)
    if sum(min(site.room(), count) for site, count in wanted.items()) < least:
        for site, count in wanted.items():
            site.stock.refuse_at_once_below(count)
    batch, own = Batch(call, least), call.body.get("perInstanceProperties", {})
    for name, site in zip(names, chosen, strict=False):
        batch.add(site, name, own.get(name, {}))
    batch.run()
    return batch.operation
