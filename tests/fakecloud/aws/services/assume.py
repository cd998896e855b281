"""Makes exist the reservations, hosted zone and filtered images that a ParallelCluster file names."""

from dataclasses import replace
from typing import Any

from ..ec2.capacity import Reservation
from ..images import PUBLISHER
from ..records import ACCOUNT, Group, Image, Rule, Subnet
from ..world import Region, World, new_id
from .route53 import Zone

DAY = 86400


def _at(node: Any, *path: str) -> Any:
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return None if node in ("", "~", "null") else node


def assume_services(world: World, region: Region, document: Any) -> None:
    for queue in _at(document, "Scheduling", "SlurmQueues") or []:
        for resource in _at(queue, "ComputeResources") or []:
            _assume_reservation(world, region, queue, resource)
            if _at(resource, "Efa", "Enabled") in ("true", "True"):
                for name in _at(queue, "Networking", "SecurityGroups") or []:
                    if group := region.table(Group).get(name):
                        rule = Rule("-1", None, None, group.id)
                        group.rules[rule] = group.egress[rule] = None
    zone = _at(document, "Scheduling", "SlurmSettings", "Dns", "HostedZoneId")
    if zone and region.partition.name == "aws" and zone not in (home := world.region("us-east-1")).table(Zone):
        home.add(Zone(id=zone, name="example.internal.", reference=zone))
    if filters := _at(document, "DevSettings", "AmiSearchFilters"):
        _assume_images(region, filters)


def _assume_reservation(world: World, region: Region, queue: Any, resource: Any) -> None:
    target = _at(resource, "CapacityReservationTarget") or _at(queue, "CapacityReservationTarget")
    name = _at(target, "CapacityReservationId")
    if not name or name in region.table(Reservation):
        return
    listed = _at(resource, "Instances") or [resource]
    subnet = region.table(Subnet).get((_at(queue, "Networking", "SubnetIds") or [""])[0])
    reservation = Reservation(
        id=name,
        type=_at(listed[0], "InstanceType") or "c5.xlarge",
        zone=subnet.zone if subnet else region.zones[0],
        is_block=_at(queue, "CapacityType") == "CAPACITY_BLOCK",
        start=world.core.now() - DAY,
        end=world.core.now() + DAY,
    )
    region.add(reservation)


def _assume_images(region: Region, filters: Any) -> None:
    """Copies of an older release's, so that only a search with the filters finds them."""
    tags = {tag["Key"]: tag["Value"] for tag in _at(filters, "Tags") or []}
    named = _at(filters, "Owner") or "amazon"
    owner = {"self": ACCOUNT, "amazon": PUBLISHER}.get(named, named)
    images = list(region.table(Image).values())
    if any((image.owner, image.tags) == (owner, tags) and "-3.13.2-" in image.name for image in images):
        return
    for image in images:
        if image.owner == PUBLISHER and "-3.13.2-" in image.name and not image.tags:
            alias = "amazon" if owner == PUBLISHER else None
            region.add(replace(image, id=new_id("ami"), owner=owner, alias=alias, tags=dict(tags)))
