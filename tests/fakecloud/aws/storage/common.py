"""What EFS and FSx share: look-ups, tags, and the network interfaces that they serve from."""

from typing import TypeVar

from ...core import ASSUMED, Birth
from .. import lifecycle
from ..call import Call
from ..errors import ApiError
from ..records import Group, Interface, Resource, Subnet, Tags
from ..world import Region, World, new_id

R = TypeVar("R", bound=Resource)
TAGS = "[{Key! Value!}]"


def bad_request(message: str) -> ApiError:
    return ApiError("BadRequest", message)


def find(call: Call, kind: type[R], resource_id: str, code: str = "") -> R:
    if resource := call.region.table(kind).get(resource_id):
        return resource
    status = 404 if call.entry.service == "elasticfilesystem" and not code else 400
    raise ApiError(code or kind.not_found, f"The {kind.kind} '{resource_id}' does not exist.", status)


def tag_list(tags: Tags) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def open_interface(
    world: World, region: Region, subnet: Subnet, groups: list[Group], description: str, birth: Birth = ASSUMED
) -> Interface:
    """From the subnet's far end, so that no machine has had its address."""
    address = next(text for text in (str(subnet.network[-n]) for n in range(2, 999)) if text not in world.addresses)
    interface = Interface(
        id=new_id("eni"),
        birth=birth,
        subnet=subnet,
        address=address,
        groups=groups,
        wants_public=False,
        description=description,
        serves_storage=True,
    )
    world.addresses[address] = region.add(interface)
    world.core.tell_backend(address, lambda backend: backend.serve_shares_at(address))
    return interface


def close_interface(world: World, region: Region, interface: Interface) -> None:
    lifecycle.delete_interface(world, region, interface)
    world.core.tell_backend(interface.address, lambda backend: backend.withdraw_shares_at(interface.address))


def drop_files(world: World, volume_id: str) -> None:
    world.core.tell_backend(volume_id, lambda backend: backend.delete_volume(volume_id))
