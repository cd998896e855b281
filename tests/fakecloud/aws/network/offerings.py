"""Which zone has which instance types."""

from fnmatch import fnmatchcase

from ...settings import matches_any
from ..call import Call
from ..ec2.common import PAGED, SERVICE, Filters, paged, select
from ..ec2.instance_types import INSTANCE_TYPES
from ..markup import View
from ..shapes import Params


@SERVICE.action("DescribeInstanceTypeOfferings", f"LocationType!=availability-zone {PAGED}")
def describe_instance_type_offerings(call: Call, params: Params) -> View:
    lacks = call.world.core.settings.zone_lacks
    offers = [
        (name, zone)
        for zone in call.region.zones
        for absent in [[each for pattern in lacks if fnmatchcase(zone, pattern) for each in lacks[pattern]]]
        for name in INSTANCE_TYPES
        if not (absent and matches_any(name, absent))
    ]
    filters: Filters[tuple[str, str]] = {"instance-type": lambda offer: offer[0], "location": lambda offer: offer[1]}
    page, token = paged(call, params, select(call, params, offers, filters), " ".join)
    views = [{"instanceType": name, "locationType": "availability-zone", "location": zone} for name, zone in page]
    return {"instanceTypeOfferingSet": views, "nextToken": token}
