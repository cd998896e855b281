"""The states of VMs, and what the backend is told as they change."""

import itertools
from collections.abc import Callable

from ...backend import API_PORT, BRIDGE_ADDRESS, METADATA_PORT, Backend, GoogleGuest, Machine, NullBackend
from ..errors import OperationError
from ..records import Vm, compute_timestamp, last_part, path_of
from ..world import World
from . import addresses, disks, operations

# Gets the errors of a change when it has ended.
Done = Callable[..., None]
ENVIRONMENT = (
    f"NEAP_GCP_ENDPOINT_URL=http://{BRIDGE_ADDRESS}:{API_PORT}",
    f"GCE_METADATA_HOST={BRIDGE_ADDRESS}:{METADATA_PORT}",
)


def full_name(vm: Vm) -> str:
    return str(vm.body.get("hostname") or f"{vm.name}.{vm.location}.c.{vm.project}.internal")


def _machine(world: World, vm: Vm) -> Machine:
    network, image = path_of(vm.interface["network"]), world.at(vm.image)
    ranges = tuple(subnet.body["ipCidrRange"] for subnet in world.users(network, "subnetworks"))
    name = full_name(vm)
    guest = GoogleGuest(name.partition(".")[0], name, network, vm.interface["networkIP"], ranges, ENVIRONMENT)
    root = world.core.settings.root_of(image.body["id"], image.name)
    return Machine(vm.id, image.body["id"], image.name, root, vm.wire_address, b"", None, guest)


def _show_holdings(world: World, paths: set[str]) -> None:
    addresses.show_users(world, paths)
    for path in paths:
        if "/reservations/" in path:
            world.at(path).body["specificReservation"]["inUseCount"] = str(world.count_users(path))


def add(world: World, vm: Vm, uses: list[str]) -> None:
    vm.number = world.vm_numbers.take()
    world.vms[vm.id] = world.vm_at[vm.wire_address] = world.vm_at[vm.loopback_address] = world.add(vm, uses)
    world.set_charges(vm, {"INSTANCES": 1, **vm.running_charges})
    _show_holdings(world, vm.uses)


def _change(world: World, vm: Vm, state: str, work: Callable[[Backend], None], finish: Done, done: Done) -> None:
    """A change that a later one has overtaken still ends its operation, but leaves the VM alone."""
    vm.turn += 1
    turn = vm.turn

    def conclude() -> None:
        if vm.turn == turn:
            finish()
        done()

    world.core.pass_through((vm, turn), state, conclude, vm.id, work)


def _is_reserved(world: World, vm: Vm, address: str) -> bool:
    return any(world.at(path).body["address"] == address for path in vm.uses if "/addresses/" in path)


def _access_configs(vm: Vm) -> list[dict[str, str]]:
    return [config for interface in vm.body["networkInterfaces"] for config in interface.get("accessConfigs", [])]


def _devices(world: World, vm: Vm) -> dict[str, str]:
    """By volume. A local SSD on NVMe goes by its number, whatever its deviceName."""
    devices, numbers = {}, itertools.count()
    for disk in vm.body["disks"][1:]:
        volume = world.at(path_of(disk["source"])).body["id"] if "source" in disk else f"{vm.id}-{disk['index']}"
        is_numbered = "source" not in disk and disk["interface"] == "NVME"
        name = f"local-nvme-ssd-{next(numbers)}" if is_numbered else disk["deviceName"]
        devices[volume] = f"/dev/disk/by-id/google-{name}"
    return devices


def start(world: World, vm: Vm, done: Done) -> None:
    core, errors = world.core, []
    vm.body["status"], vm.preempted = "STAGING", False
    world.set_charges(vm, {"INSTANCES": 1, **vm.running_charges})
    for config in _access_configs(vm):
        config["natIP"] = config.get("natIP") or world.external_addresses.take()
    types, external = core.settings.booting_types, vm.external_address
    boots = vm.origin == "api" and (types is None or last_part(vm.body["machineType"]) in types)
    machine = _machine(world, vm) if boots and not isinstance(core.backend, NullBackend) else None
    devices = _devices(world, vm)

    def boot(backend: Backend) -> None:
        if not machine:
            return
        try:
            for volume_id, device in devices.items():
                backend.attach_volume(vm.id, volume_id, device)
            backend.boot(machine)
            if external:
                backend.publish(vm.id, external)
        except Exception as problem:
            errors.append(OperationError("INTERNAL_ERROR", f"Internal error on launch: {problem}"))
            with core:
                delete(world, vm, lambda: None)
            raise

    def finish() -> None:
        vm.body |= {"status": "RUNNING", "lastStartTimestamp": compute_timestamp(core.now())}

    _change(world, vm, "pending" if vm.origin == "api" else "", boot, finish, lambda: done(*errors))


def _powering_off(vm: Vm, power_off: Callable[[Backend], None]) -> Callable[[Backend], None]:
    """A local SSD loses its content."""
    external, scratch = vm.external_address, [disk["index"] for disk in vm.body["disks"] if "source" not in disk]
    vm.body["status"] = "STOPPING"

    def work(backend: Backend) -> None:
        if external:
            backend.unpublish(vm.id, external)
        power_off(backend)
        for index in scratch:
            backend.delete_volume(f"{vm.id}-{index}")

    return work


def _drop_ephemeral_addresses(world: World, vm: Vm) -> None:
    for config in _access_configs(vm):
        if "natIP" in config and not _is_reserved(world, vm, config["natIP"]):
            world.external_addresses.give_back(config.pop("natIP"))


def stop(world: World, vm: Vm, done: Done) -> None:
    def finish() -> None:
        vm.body |= {"status": "TERMINATED", "lastStopTimestamp": compute_timestamp(world.core.now())}
        world.set_charges(vm, {"INSTANCES": 1})
        _drop_ephemeral_addresses(world, vm)

    _change(world, vm, "stopping", _powering_off(vm, lambda backend: backend.stop(vm.id)), finish, done)


def delete(world: World, vm: Vm, done: Done) -> None:
    def conclude() -> None:
        remove(world, vm)
        done()

    vm.deleting = True
    _change(world, vm, "shutting-down", _powering_off(vm, lambda b: b.terminate(vm.id)), lambda: None, conclude)


def remove(world: World, vm: Vm) -> None:
    """Only now are its addresses free: the machine that had them is gone."""
    if world.vms.pop(vm.id, None) is None:
        return
    _drop_ephemeral_addresses(world, vm)
    for interface in vm.body["networkInterfaces"]:
        if not _is_reserved(world, vm, interface["networkIP"]):
            addresses.pool_of(world, interface).give_back(interface["networkIP"])
    del world.vm_at[vm.wire_address], world.vm_at[vm.loopback_address]
    world.vm_numbers.give_back(vm.number)
    held = vm.uses
    world.remove(vm)
    _show_holdings(world, held)
    for attachment in vm.body["disks"]:
        disk = world.at(path_of(attachment["source"])) if "source" in attachment else None
        if disk and attachment["autoDelete"] and not world.count_users(disk.path):
            disks.release(world, disk)
            world.remove(disk)


def _on_its_own(world: World, vm: Vm, kind: str, change: Callable[[World, Vm, Done], None]) -> None:
    operation = operations.record(world, vm.project, vm.scope, f"compute.instances.{kind}", vm.path, "system")
    change(world, vm, lambda: operations.end(world.core, operation))


def powered_off(world: World, vm: Vm) -> None:
    if vm.powered:
        _on_its_own(world, vm, "guestTerminate", stop)


def preempt(world: World, vm: Vm, seconds: float) -> None:
    """Take a Spot VM back, after a notice of that length."""

    def take_back() -> None:
        if vm.powered and vm.preempted:
            deletes = vm.body["scheduling"].get("instanceTerminationAction") == "DELETE"
            _on_its_own(world, vm, "preempted", delete if deletes else stop)

    vm.preempted = True
    world.core.changed.notify_all()
    if seconds:
        world.core.after(seconds, take_back)
    else:
        take_back()
