"""Tags on existing resources."""

from ..call import Call, request_tags
from ..errors import ApiError
from ..records import (
    Address,
    Group,
    Image,
    Instance,
    Interface,
    PlacementGroup,
    Resource,
    Snapshot,
    Subnet,
    Template,
    Volume,
    Vpc,
)
from ..shapes import Params
from ..tagging import merge_tags, read_tags
from .common import SERVICE, find, invalid, permit

BY_PREFIX: dict[str, type[Resource]] = {
    "ami": Image,
    "eipalloc": Address,
    "eni": Interface,
    "i": Instance,
    "lt": Template,
    "pg": PlacementGroup,
    "sg": Group,
    "snap": Snapshot,
    "subnet": Subnet,
    "vol": Volume,
    "vpc": Vpc,
}


def _resources(call: Call, params: Params) -> list[Resource]:
    if len(params["ResourceId"]) > 1000:
        raise invalid("At most 1000 resources can be named")
    found = []
    for resource_id in params["ResourceId"]:
        if not (kind := BY_PREFIX.get(resource_id.partition("-")[0])):
            raise ApiError("InvalidID", f"The ID '{resource_id}' is not valid")
        found.append(find(call, kind, resource_id))
    return found


@SERVICE.action("CreateTags", "ResourceId![] Tag![{Key! Value}]")
def create_tags(call: Call, params: Params) -> None:
    resources, tags = _resources(call, params), read_tags("ec2", params["Tag"])
    permit(call, *resources, context=request_tags(tags))
    merged = [merge_tags("ec2", resource.tags, tags) for resource in resources]
    for resource, new in zip(resources, merged, strict=True):
        resource.tags = new


@SERVICE.action("DeleteTags", "ResourceId![] Tag[{Key! Value}]")
def delete_tags(call: Call, params: Params) -> None:
    """Naming no tag deletes them all; naming a value deletes the tag only if it has that value."""
    resources, named = _resources(call, params), params.get("Tag", [])
    permit(call, *resources, context=request_tags(read_tags("ec2", named)))
    for resource in resources:
        for tag in named or [{"Key": key} for key in resource.tags if not key.startswith("aws:")]:
            if (value := resource.tags.get(tag["Key"])) is not None and tag.get("Value", value) == value:
                del resource.tags[tag["Key"]]
