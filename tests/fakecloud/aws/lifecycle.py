"""The states of instances and volumes, and what the backend is told as they change. Used under the core's lock."""

import threading
from dataclasses import replace
from ipaddress import IPv4Address

from ..backend import PUBLIC_NETWORK, Backend, Machine
from .ec2.instance_types import INSTANCE_TYPES
from .records import Instance, Interface, Volume
from .world import Region, World

USER_SHUTDOWN = ("Client.UserInitiatedShutdown", "User initiated shutdown")
GUEST_SHUTDOWN = ("Client.InstanceInitiatedShutdown", "Instance initiated shutdown")
SPOT_INTERRUPTION = ("Server.SpotInstanceTermination", "Spot instance termination")


def start(world: World, instance: Instance) -> None:
    primary, image, key = instance.interfaces[0], instance.image, instance.options.get("KeyName")
    instance.state, instance.reason, instance.started = "pending", None, world.core.now()
    assign_automatic_address(world, primary)
    root = world.core.settings.root_of(image.id, image.name)
    booting_types = world.core.settings.booting_types
    public_key = world.public_key(key) if key else None
    machine = Machine(instance.id, image.id, image.name, root, primary.address, instance.user_data, public_key)
    machine = replace(machine, architecture=image.architecture, own_disks=INSTANCE_TYPES[instance.type].own_disks)

    def boot(backend: Backend) -> None:
        if booting_types is not None and instance.type not in booting_types:
            return
        try:
            backend.boot(machine)
        except Exception as problem:
            with world.core:
                terminate(world, instance, ("Server.InternalError", f"Internal error on launch: {problem}"))
            raise

    def finish() -> None:
        instance.state = "running"

    world.core.pass_through(instance, "pending", finish, instance.id, boot)
    republish(world, instance)


def stop(world: World, instance: Instance, reason: tuple[str, str] = USER_SHUTDOWN) -> None:
    if not instance.powered:
        return
    instance.state, instance.reason = "stopping", reason
    republish(world, instance)

    def finish() -> None:
        instance.state = "stopped"
        drop_automatic_address(world, instance.interfaces[0])

    world.core.pass_through(instance, "stopping", finish, instance.id, lambda backend: backend.stop(instance.id))


def reboot(world: World, instance: Instance) -> None:
    world.core.tell_backend(instance.id, lambda backend: backend.reboot(instance.id))


def terminate(world: World, instance: Instance, reason: tuple[str, str] = USER_SHUTDOWN) -> None:
    if instance.state in ("shutting-down", "terminated"):
        return
    instance.state, instance.reason = "shutting-down", reason
    republish(world, instance)

    # Only now are the addresses free: the machine that had them is gone.
    def finish() -> None:
        region = world.region(instance.region)
        instance.state = "terminated"
        for interface in instance.interfaces:
            interface.instance = None
            drop_automatic_address(world, interface)
            if interface.delete_on_termination:
                delete_interface(world, region, interface)
        instance.interfaces = []
        for volume in list(instance.volumes):
            is_root, delete = volume.device == instance.image.root_device, volume.delete_on_termination
            world.core.abandon_transition(volume)
            _release(volume)
            if delete and is_root:
                region.remove(volume)
            elif delete:
                delete_volume(world, region, volume)

    world.core.pass_through(
        instance, "shutting-down", finish, instance.id, lambda backend: backend.terminate(instance.id)
    )


def interrupt(world: World, instance: Instance, seconds: float) -> None:
    """Take a Spot instance back, after a notice of that length."""
    if not seconds:
        terminate(world, instance, SPOT_INTERRUPTION)
        return
    instance.interruption = world.core.now() + seconds
    world.core.after(seconds, lambda: terminate(world, instance, SPOT_INTERRUPTION))


def powered_off(world: World, instance: Instance) -> None:
    if not instance.powered:
        return
    if instance.market == "spot" or instance.options.get("InstanceInitiatedShutdownBehavior") == "terminate":
        terminate(world, instance, GUEST_SHUTDOWN)
    else:
        stop(world, instance, GUEST_SHUTDOWN)


def republish(world: World, instance: Instance | None) -> None:
    """Bring the backend up to date with the instance's public address."""
    if instance is None:
        return
    name, old, new = instance.id, instance.published, (instance.powered and instance.public_address) or ""
    if new and IPv4Address(new) not in PUBLIC_NETWORK:
        new = ""  # a cluster file's own Elastic IP is somebody's real address
    instance.published = new
    if old and old != new:
        _unpublish(world, name, old)
    if new and old != new:
        _publish(world, name, new)


def _unpublish(world: World, instance_id: str, address: str) -> None:
    done = world.unpublished[address] = threading.Event()

    def work(backend: Backend) -> None:
        try:
            backend.unpublish(instance_id, address)
        finally:
            done.set()

    world.core.tell_backend(instance_id, work)


def _publish(world: World, instance_id: str, address: str) -> None:
    released = world.unpublished.pop(address, None)

    def work(backend: Backend) -> None:
        if released:
            released.wait()  # the last holder lets go in a lane of its own
        backend.publish(instance_id, address)

    world.core.tell_backend(instance_id, work)


def assign_automatic_address(world: World, interface: Interface) -> None:
    instance = interface.instance
    alone = instance is not None and instance.powered and instance.interfaces == [interface]
    if alone and interface.wants_public and not interface.public_address:
        interface.automatic_address = world.take_public_address(interface)


def drop_automatic_address(world: World, interface: Interface) -> None:
    if interface.automatic_address:
        world.release_address(interface.automatic_address)
        interface.automatic_address = None


def disassociate(world: World, interface: Interface) -> None:
    if elastic := interface.elastic:
        world.addresses[elastic.address] = None
        elastic.interface = elastic.association_id = interface.elastic = None
        assign_automatic_address(world, interface)
        republish(world, interface.instance)


def delete_interface(world: World, region: Region, interface: Interface) -> None:
    disassociate(world, interface)
    world.release_address(interface.address)
    region.remove(interface)


def attach(world: World, volume: Volume, instance: Instance, device: str) -> None:
    volume.instance, volume.device, volume.state = instance, device, "attaching"
    instance.volumes.append(volume)

    def finish() -> None:
        volume.state = "attached"

    if device == instance.image.root_device:
        finish()  # the backend's own disk
    else:
        world.core.pass_through(
            volume, "attaching", finish, instance.id, lambda b: b.attach_volume(instance.id, volume.id, device)
        )


def detach(world: World, volume: Volume, instance: Instance) -> None:
    volume.state = "detaching"
    world.core.pass_through(
        volume, "detaching", lambda: _release(volume), instance.id, lambda b: b.detach_volume(instance.id, volume.id)
    )


def delete_volume(world: World, region: Region, volume: Volume) -> None:
    region.remove(volume)
    world.core.tell_backend(volume.id, lambda backend: backend.delete_volume(volume.id))


def _release(volume: Volume) -> None:
    if volume.instance:
        volume.instance.volumes.remove(volume)
    volume.instance, volume.device, volume.state, volume.delete_on_termination = None, "", "available", False
