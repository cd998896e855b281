"""Placement groups and capacity reservations, Capacity Blocks among them."""

from dataclasses import dataclass

from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..records import ACCOUNT, Instance, PlacementGroup, Resource, Subnet
from ..shapes import Params
from ..world import World, new_id
from .common import (
    FILTERED,
    PAGED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    find,
    invalid,
    listing,
    permit,
    permit_creation,
    select,
    tag_set,
    visible,
)


@dataclass(eq=False, repr=False, kw_only=True)
class Reservation(Resource):
    kind = "capacity-reservation"
    not_found = "InvalidCapacityReservationId.NotFound"
    type: str
    zone: str
    is_block: bool
    start: float
    end: float
    count: int = 1000

    def state_at(self, now: float) -> str:
        return "scheduled" if now < self.start else "active" if now < self.end else "expired"


def _live(call: Call) -> list[Instance]:
    return [instance for instance in call.region.table(Instance).values() if instance.state != "terminated"]


def _members(call: Call, group: PlacementGroup) -> list[Instance]:
    return [one for one in _live(call) if one.options.get("Placement", {}).get("GroupName") == group.name]


def _target(data: Params) -> Params:
    target: Params = data.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
    return target


def _left(call: Call, reservation: Reservation) -> int:
    targets = [_target(one.options).get("CapacityReservationId") for one in _live(call)]
    return reservation.count - targets.count(reservation.id)


def _placement_group(call: Call, name: str) -> PlacementGroup:
    for group in visible(call, PlacementGroup):
        if group.name == name:
            return group
    raise ApiError(PlacementGroup.not_found, f"The placement group '{name}' is unknown.")


def used_by_launch(call: Call, data: Params, subnet: Subnet, market: str) -> list[Resource]:
    """Checks them too."""
    used: list[Resource] = []
    if name := data.get("Placement", {}).get("GroupName"):
        used.append(group := _placement_group(call, name))
        if any(one.subnet.zone != subnet.zone for one in _members(call, group)[:1]):
            raise invalid(f"The placement group '{name}' is in use in another Availability Zone")
    target = _target(data)
    if len(target) > 1 or (target and market == "spot"):
        raise invalid("A launch targets one reservation or one group of them, and not for Spot instances")
    if arn := target.get("CapacityReservationResourceGroupArn"):
        call.authorize("resource-groups:ListGroupResources", arn)
    reservation = (
        find(call, Reservation, target["CapacityReservationId"]) if "CapacityReservationId" in target else None
    )
    if (market == "capacity-block") != bool(reservation and reservation.is_block):
        raise invalid("The market type capacity-block and a Capacity Block's id need each other")
    if reservation and (reservation.type, reservation.zone) != (data["InstanceType"], subnet.zone):
        raise invalid(f"The attributes of {reservation.id} do not match the requested instance's")
    return [*used, reservation] if reservation else used


def reserved_room(call: Call, data: Params, wanted: int) -> tuple[int, ApiError | None]:
    if not (reservation := call.region.table(Reservation).get(_target(data).get("CapacityReservationId", ""))):
        return wanted, None
    if reservation.state_at(call.world.core.now()) != "active":
        return 0, invalid(f"Capacity Reservation {reservation.id} is not active.")
    message = "The requested reservation does not have sufficient compatible and available capacity for this request."
    left = _left(call, reservation)
    return (wanted, None) if left >= wanted else (left, ApiError("ReservationCapacityExceeded", message))


def change_reservation(
    world: World, id: str, starts_in: float | None = None, ends_in: float | None = None, count: int | None = None
) -> None:
    found = [region.table(Reservation)[id] for region in world.regions.values() if id in region.table(Reservation)]
    if not found:
        raise ValueError(f"there is no reservation {id}")
    for one in found:
        one.start = one.start if starts_in is None else world.core.now() + starts_in
        one.end = one.end if ends_in is None else world.core.now() + ends_in
        one.count = one.count if count is None else count


@SERVICE.action("DescribeCapacityReservations", f"CapacityReservationId[] {PAGED}")
def describe_capacity_reservations(call: Call, params: Params) -> View:
    page, token = listing(call, params, Reservation, "CapacityReservationId", {})
    views = [
        {
            "capacityReservationId": one.id,
            "ownerId": ACCOUNT,
            "instanceType": one.type,
            "instancePlatform": "Linux/UNIX",
            "availabilityZone": one.zone,
            "totalInstanceCount": one.count,
            "availableInstanceCount": _left(call, one),
            "state": one.state_at(call.world.core.now()),
            "startDate": timestamp(one.start),
            "endDate": timestamp(one.end),
            "instanceMatchCriteria": "targeted",
            "reservationType": "capacity-block" if one.is_block else "default",
        }
        for one in page
    ]
    return {"capacityReservationSet": views, "nextToken": token}


def _group_view(group: PlacementGroup) -> View:
    named = {"groupName": group.name, "groupId": group.id}
    return {**named, "state": "available", "strategy": "cluster", "tagSet": tag_set(group.tags)}


@SERVICE.action("CreatePlacementGroup", f"GroupName! Strategy!=cluster {TAG_SPECIFICATION}")
def create_placement_group(call: Call, params: Params) -> View:
    tags, name = permit_creation(call, params, PlacementGroup), params["GroupName"]
    if any(group.name == name for group in call.region.table(PlacementGroup).values()):
        raise ApiError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    group = PlacementGroup(id=new_id("pg"), birth=call.world.core.birth(), tags=tags, name=name)
    return {"placementGroup": _group_view(call.region.add(group))}


@SERVICE.action("DescribePlacementGroups", FILTERED)
def describe_placement_groups(call: Call, params: Params) -> View:
    filters: Filters[PlacementGroup] = {"group-name": lambda group: group.name}
    groups = select(call, params, visible(call, PlacementGroup), filters)
    return {"placementGroupSet": [_group_view(group) for group in groups]}


@SERVICE.action("DeletePlacementGroup", "GroupName!")
def delete_placement_group(call: Call, params: Params) -> None:
    group = _placement_group(call, params["GroupName"])
    permit(call, group)
    if _members(call, group):
        raise ApiError("InvalidPlacementGroup.InUse", f"The placement group '{group.name}' is in use.")
    call.region.remove(group)
