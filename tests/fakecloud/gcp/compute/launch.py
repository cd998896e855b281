"""Makes the VMs of a plan, as far as capacity, quota and addresses go."""

from ...faults import Fault
from ..errors import ApiError, Json, OperationError
from ..methods import Call
from ..records import Resource, Vm, last_part, link, new_fingerprint, path_of
from ..shapes import check_name, merged, without_empty
from . import disks, lifecycle, properties, quotas
from .collection import Collection, in_use, labelled
from .plan import Plan

INSTANCES = Collection("instances", "instance", "zone", properties.INSTANCE)
UNLIMITED = 1 << 30


class Stock:
    """What the shortages that a test has asked for leave of one type in one zone."""

    def __init__(self, call: Call, zone: str, machine_type: str, subnet: str, market: str, reserved: bool) -> None:
        self._call, self._zone, self._type = call, zone, machine_type
        shortages = call.core.faults.shortages(call.entry, machine_type, last_part(subnet), zone, market)
        self._faults: list[Fault] = [] if reserved or call.origin != "api" else shortages
        self._refusal: OperationError | None = None

    def room(self) -> int:
        return min((fault.capacity for fault in self._faults), default=UNLIMITED)

    def take(self) -> None:
        if not self.room():
            raise self.refusal()
        for fault in self._faults:
            fault.capacity -= 1

    def give_back(self) -> None:
        for fault in self._faults:
            fault.capacity += 1

    def refusal(self) -> OperationError:
        """Counts once for the call, however many of its VMs fail."""
        if not self._refusal:
            fault = min(self._faults, key=lambda fault: fault.capacity)
            fault.spend()
            self._call.entry.fault = self._call.entry.fault or fault.kind
            zone = f"projects/{self._call.project.id}/zones/{self._zone}"
            message = fault.message or f"The zone '{zone}' does not have enough resources available for {self._type}."
            self._refusal = OperationError(fault.code or "ZONE_RESOURCE_POOL_EXHAUSTED", message)
        return self._refusal

    def refuse_at_once_below(self, count: int) -> None:
        if any(fault.at_once and fault.capacity < count for fault in self._faults):
            raise ApiError(503, "insufficientCapacity", self.refusal().message)


def stock_for(plan: Plan) -> Stock:
    return Stock(plan.call, plan.zone, plan.type.name, plan.subnets[0].path, plan.market, bool(plan.reservation))


def disk_paths(plan: Plan, name: str) -> list[str | None]:
    """Of the disks to be made."""
    names = [disk.new and disk.new.get("name", f"{name}-{i}" if i else name) for i, disk in enumerate(plan.disks)]
    for each in filter(None, names):
        check_name(str(each), "resource.disks.initializeParams.diskName")
    return [f"{plan.prefix}/disks/{each}" if each else None for each in names]


def _check_room(plan: Plan, path: str, new_disks: list[str | None]) -> None:
    world = plan.call.world
    for wanted in (path, *new_disks):
        if wanted and world.find(wanted):
            raise OperationError("RESOURCE_ALREADY_EXISTS", f"The resource '{wanted}' already exists")
    for disk in plan.disks:
        if disk.existing and disk.attachment["mode"] == "READ_WRITE" and (users := world.users(disk.existing.path)):
            message = in_use("disk", disk.existing.path, users[0].path)
            raise OperationError("RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", message)
    quotas.check(world, path, plan.all_charges())
    for interface, subnet in zip(plan.body["networkInterfaces"], plan.subnets, strict=True):
        if not interface.get("networkIP") and not world.subnet_addresses[subnet.path].free():
            raise OperationError("IP_SPACE_EXHAUSTED", f"IP space of '{subnet.path}' is exhausted.")
    if (held := plan.reservation) and world.count_users(held.path) >= int(held.body["specificReservation"]["count"]):
        message = f"Specified reservations [{held.name}] do not have available resources for the request."
        raise OperationError("ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", message)


def _attach_disks(plan: Plan, new_disks: list[str | None]) -> list[Json]:
    world = plan.call.world
    attachments: list[Json] = []
    for index, (planned, path) in enumerate(zip(plan.disks, new_disks, strict=True)):
        disk = planned.existing
        if planned.new and path:
            disk = disks.DISKS.add(world, path, merged(planned.new, {}), plan.call.origin)
            world.set_charges(disk, disks.charges(disk.body))
        device = f"persistent-disk-{index}" if disk else f"local-ssd-{sum('source' not in a for a in attachments)}"
        source = {"source": link(disk.path), "diskSizeGb": disk.body["sizeGb"]} if disk else {}
        attachments.append({"kind": "compute#attachedDisk", "index": index, "deviceName": device} | planned.attachment)
        attachments[-1] |= source
    return attachments


def _connect(plan: Plan, index: int, given: Json, subnet: Resource) -> Json:
    pool, address = plan.call.world.subnet_addresses[subnet.path], given.get("networkIP")
    usual = {"kind": "compute#accessConfig", "name": "external-nat", "type": "ONE_TO_ONE_NAT", "networkTier": "PREMIUM"}
    found = {
        "kind": "compute#networkInterface",
        "name": f"nic{index}",
        "network": subnet.body["network"],
        "subnetwork": link(subnet.path),
        "networkIP": address if address and not pool.is_free(address) else pool.take(address),
        "accessConfigs": [usual | config for config in given.get("accessConfigs", [])],
    }
    return without_empty({"stackType": "IPV4_ONLY"} | given | found)


def make(plan: Plan, stock: Stock, name: str, own: Json) -> Vm:
    """A VM that is yet to be started, with `own` properties besides the plan's. A refusal changes nothing."""
    call, world, path = plan.call, plan.call.world, f"{plan.prefix}/instances/{name}"
    new_disks, reserved = disk_paths(plan, name), plan.reserved_addresses()
    _check_room(plan, path, new_disks)
    stock.take()
    body = merged({"canIpForward": False, "deletionProtection": False, **plan.body}, own)
    interfaces = zip(body["networkInterfaces"], plan.subnets, strict=True)
    body |= labelled(body.get("labels", {})) | {
        "status": "PROVISIONING",
        "tags": without_empty(body.get("tags", {}) | {"fingerprint": new_fingerprint()}),
        "metadata": properties.checked_metadata(body.get("metadata", {})),
        "disks": _attach_disks(plan, new_disks),
        "networkInterfaces": [_connect(plan, index, *pair) for index, pair in enumerate(interfaces)],
    }
    if "resourceManagerTags" in body:
        body["params"] = {"resourceManagerTags": body.pop("resourceManagerTags")}
    vm = Vm(path, INSTANCES.describe(world, path, body, call.origin), world.birth(call.origin), call.origin)
    vm.image, vm.running_charges = path_of(plan.boot_disk["sourceImage"]), plan.running_charges()
    held = [*plan.subnets, *plan.policies, *reserved, *filter(None, [plan.reservation])]
    attached = [path_of(disk["source"]) for disk in body["disks"] if "source" in disk]
    lifecycle.add(world, vm, [resource.path for resource in held] + attached)
    return vm
