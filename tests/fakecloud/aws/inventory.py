"""What exists, as the control routes show it."""

from typing import Any

from ..core import ASSUMED
from .records import Instance, Resource
from .world import World


def resources(world: World) -> list[dict[str, str]]:
    found: list[Resource] = [*world.roles.values(), *world.profiles.values(), *world.buckets.values()]
    for region in world.regions.values():
        found += region.everything()
    return [
        {"kind": resource.kind, "id": resource.id}
        for resource in sorted(found, key=lambda resource: (resource.kind, resource.id))
        if resource.birth is not ASSUMED and getattr(resource, "state", "") not in ("terminated", "deleted")
    ]


def instances(world: World) -> list[dict[str, Any]]:
    return [
        {
            "id": instance.id,
            "region": instance.region,
            "state": instance.state,
            "type": instance.type,
            "image": instance.image.id,
            "subnet": instance.subnet.id,
            "market": instance.market,
            "private_address": instance.address,
            "public_address": instance.public_address,
            "tags": dict(instance.tags),
            "user_data": instance.user_data.decode(errors="replace"),
            "role": instance.role.id if instance.role else None,
            "groups": [group.id for group in instance.groups],
        }
        for region in world.regions.values()
        for instance in region.table(Instance).values()
    ]
