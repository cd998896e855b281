"""What an instance finds at a file system's name and address."""

from ...backend import Share
from .. import policy
from ..call import resource_tags, role_subject
from ..ec2.groups import interface_admits
from ..records import ACCOUNT, Instance
from ..world import Region, World
from .records import AccessPoint, Efs, FileCache, Fsx, MountTarget, Server


def _servers(region: Region) -> list[Server]:
    return [*region.table(Fsx).values(), *region.table(FileCache).values()]


def _targets(region: Region) -> list[MountTarget]:
    return [target for target in region.table(MountTarget).values() if target.state == "available"]


def addresses(world: World) -> list[str]:
    return [address for address, interface in world.addresses.items() if interface and interface.serves_storage]


def resolve(world: World, instance: Instance, name: str) -> str | None:
    """An EFS name has an answer only in a zone with a mount target."""
    region = world.region(instance.region)
    for target in _targets(region):
        own = f"{target.system.id}.efs.{region.name}.{region.partition.suffix}"
        if (name, instance.subnet.zone) == (own, target.interface.subnet.zone):
            return target.interface.address
    return next((server.interface.address for server in _servers(region) if server.dns_name == name), None)


def share(world: World, instance: Instance, kind: str, address: str, path: str) -> Share | None:
    region, interface = world.region(instance.region), world.addresses.get(address)
    if not interface or not interface_admits(world, interface, instance.address or "", 2049 if kind == "nfs" else 988):
        return None
    for target in _targets(region):
        if target.interface is interface and kind == "nfs":
            return _of_efs(world, instance, target.system, path)
    for server in _servers(region):
        if (server.interface, server.protocol) == (interface, kind) and path in server.exports:
            return Share(server.exports[path], True)
    return None


def _of_efs(world: World, instance: Instance, system: Efs, request: str) -> Share | None:
    """mount.efs gives its options after the path. Without `iam` anyone may mount, as by EFS's default policy."""
    path, _, text = request.partition(" ")
    options = {name: value for name, _, value in (option.partition("=") for option in text.split(","))}
    region = world.region(instance.region)
    point = region.table(AccessPoint).get(options.get("accesspoint", ""))
    if path != "/" or ("accesspoint" in options and not (point and point.system is system)):
        return None

    def may(action: str) -> bool:
        arn = f"arn:{region.partition.name}:elasticfilesystem:{region.name}:{ACCOUNT}:file-system/{system.id}"
        subject = instance.role and role_subject(world, instance.role, instance.id)
        context = resource_tags("elasticfilesystem", system.tags)
        return "iam" not in options or bool(
            subject and policy.permits(subject, f"elasticfilesystem:{action}", arn, context)
        )

    return Share((point or system).id, may("ClientWrite")) if may("ClientMount") else None
