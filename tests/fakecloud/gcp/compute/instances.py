"""The methods on single VMs."""

from collections.abc import Callable
from functools import partial

from ..errors import ApiError, Json, bad_request, invalid, not_ready, stale
from ..methods import Call, method
from ..records import Vm, last_part, link, new_fingerprint
from ..shapes import check_name, merged, without_empty
from ..world import World
from . import launch, lifecycle, operations, properties, quotas, templates
from .collection import in_use, resolve
from .launch import INSTANCES
from .operations import operate, operating
from .plan import Plan


def _vm(call: Call, verb: str) -> Vm:
    found = INSTANCES.found(call, verb)
    assert isinstance(found, Vm)
    return found


def _changing(call: Call, vm: Vm, change: Callable[[World, Vm, lifecycle.Done], None]) -> Json:
    operation = operations.open_operation(call, vm.path)
    change(call.world, vm, partial(operations.end, call.core, operation))
    return operation


def _check_urls(call: Call) -> None:
    """Unlike a template, an instance names its types and policies by URL."""
    body = call.body
    references = [("machineTypes", body.get("machineType"))]
    references += [("resourcePolicies", policy) for policy in body.get("resourcePolicies", [])]
    references += [("acceleratorTypes", gpu["acceleratorType"]) for gpu in body.get("guestAccelerators", [])]
    references += [("diskTypes", disk.get("initializeParams", {}).get("diskType")) for disk in body.get("disks", [])]
    references += [("disks", disk.get("source")) for disk in body.get("disks", [])]
    for segment, reference in references:
        if reference is not None:
            resolve(call, reference, segment, f"resource.{segment}")


@INSTANCES.inserting("requestId sourceInstanceTemplate")
def insert(call: Call) -> Json:
    INSTANCES.new_path(call)
    _check_urls(call)
    template = call.query.get("sourceInstanceTemplate")
    plan = Plan(
        call, call.parts["zone"], merged(templates.properties_of(call, template) if template else {}, call.body)
    )
    plan.authorize(call.body["name"])
    for disk in plan.disks:
        if (
            disk.existing
            and disk.attachment["mode"] == "READ_WRITE"
            and (users := call.world.users(disk.existing.path))
        ):
            raise ApiError(400, "resourceInUseByAnotherResource", in_use("disk", disk.existing.path, users[0].path))
    plan.check_account()
    stock = launch.stock_for(plan)
    stock.refuse_at_once_below(1)
    return _changing(call, launch.make(plan, stock, call.body["name"], {}), lifecycle.start)


@INSTANCES.deleting()
def delete(call: Call) -> Json:
    vm = _vm(call, "delete")
    if vm.body["deletionProtection"]:
        raise bad_request(f"Invalid resource usage: '{vm.path}' cannot be deleted while it is protected against that.")
    return _changing(call, vm, lifecycle.delete)


@operating("instances.stop", f"POST {INSTANCES.one}/stop", "requestId discardLocalSsd")
def stop(call: Call) -> Json:
    vm = _vm(call, "stop")
    if vm.deleting or vm.body["status"] == "PROVISIONING":
        raise not_ready(vm.path)
    if any("source" not in disk for disk in vm.body["disks"]) and "discardLocalSsd" not in call.query:
        raise bad_request("A VM with a local SSD is stopped with discardLocalSsd.")
    return operate(call, vm.path) if vm.body["status"] == "TERMINATED" else _changing(call, vm, lifecycle.stop)


@operating("instances.start", f"POST {INSTANCES.one}/start")
def start(call: Call) -> Json:
    vm = _vm(call, "start")
    if vm.powered:
        return operate(call, vm.path)
    if vm.body["status"] != "TERMINATED":
        raise not_ready(vm.path)
    quotas.check(call.world, vm.path, vm.running_charges)
    reserved = any("/reservations/" in path for path in vm.uses)
    kind = last_part(vm.body["machineType"])
    launch.Stock(call, vm.location, kind, vm.interface["subnetwork"], vm.market, reserved).take()
    return _changing(call, vm, lifecycle.start)


@operating("instances.setMetadata", f"POST {INSTANCES.one}/setMetadata", body=properties.METADATA)
def set_metadata(call: Call) -> Json:
    vm = _vm(call, "setMetadata")
    if account := call.world.accounts.get(vm.account or ""):
        call.need("iam.serviceAccounts.actAs", account.body["name"], account.policy)
    if call.body.get("fingerprint") != vm.body["metadata"]["fingerprint"]:
        raise stale("Supplied fingerprint does not match current metadata fingerprint.")
    vm.body["metadata"] = properties.checked_metadata(call.body)
    return operate(call, vm.path)


@operating("instances.setTags", f"POST {INSTANCES.one}/setTags", body={"items": [str], "fingerprint": str})
def set_tags(call: Call) -> Json:
    vm = _vm(call, "setTags")
    for tag in call.body.get("items", []):
        check_name(tag, "resource.items")
    if call.body.get("fingerprint") != vm.body["tags"]["fingerprint"]:
        raise stale("Supplied fingerprint does not match current tags fingerprint.")
    vm.body["tags"] = without_empty(call.body | {"fingerprint": new_fingerprint()})
    return operate(call, vm.path)


@operating(
    "instances.setDeletionProtection", f"POST {INSTANCES.one}/setDeletionProtection", "requestId deletionProtection"
)
def set_protection(call: Call) -> Json:
    vm = _vm(call, "setDeletionProtection")
    vm.body["deletionProtection"] = "deletionProtection" not in call.query or call.flag("deletionProtection")
    return operate(call, vm.path)


@method("compute:instances.getSerialPortOutput", f"GET {INSTANCES.one}/serialPort", "port start")
def serial_port(call: Call) -> Json:
    """Google keeps no output of a VM that is not running."""
    vm, port, first = _vm(call, "getSerialPortOutput"), call.number("port") or 1, call.number("start") or 0
    if not 1 <= port <= 4:
        raise invalid("port", port, "Must be between 1 and 4.")
    if vm.body["status"] not in ("RUNNING", "STOPPING"):
        raise not_ready(vm.path)
    output = call.core.backend.console(vm.id).encode() if port == 1 else b""
    first = max(len(output) + first, 0) if first < 0 else min(first, len(output))
    text = {"contents": output[first:].decode(errors="replace"), "start": str(first), "next": str(len(output))}
    return {"kind": "compute#serialPortOutput", "selfLink": link(f"{vm.path}/serialPort"), **text}


INSTANCES.serve_reads()
INSTANCES.serve_set_labels()
