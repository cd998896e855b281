"""Network load balancers. They forward nothing, but a target is healthy only if its security groups admit them."""

import os
import re
from dataclasses import dataclass, field
from typing import TypeVar

from ...core import ASSUMED
from .. import lifecycle
from ..call import Call, request_tags, resource_tags
from ..ec2.groups import interface_admits
from ..ec2.interfaces import make_interface
from ..errors import ApiError
from ..markup import View
from ..query import QueryService
from ..records import Group, Instance, Interface, Resource, Subnet, Tags, Vpc
from ..shapes import Params
from ..tagging import merge_tags, read_tags

NAME = "elasticloadbalancing"
SERVICE = QueryService(NAME, "2015-12-01", f"http://{NAME}.amazonaws.com/doc/2015-12-01/")
TAGS = "Tags[{Key! Value}]"
PAGED = "Names[] Marker PageSize#"
TARGETS = "TargetGroupArn! Targets![{Id!}]"


@dataclass(eq=False, repr=False, kw_only=True)
class Named(Resource):
    """Known by its ARN."""

    settings: Params


@dataclass(eq=False, repr=False, kw_only=True)
class TargetGroup(Named):
    kind = "target-group"
    not_found = "TargetGroupNotFound"
    targets: set[str] = field(default_factory=set)


@dataclass(eq=False, repr=False, kw_only=True)
class Balancer(Named):
    kind = "load-balancer"
    not_found = "LoadBalancerNotFound"
    interface: Interface
    listeners: dict[int, TargetGroup] = field(default_factory=dict)


N = TypeVar("N", Balancer, TargetGroup)


def _find(call: Call, kind: type[N], arn: str, is_read: bool = False) -> N:
    found = call.region.table(kind).get(arn)
    call.authorize(f"{NAME}:{call.action}", "*" if is_read else arn, resource_tags(NAME, found.tags if found else {}))
    if not found:
        raise ApiError(kind.not_found, f"'{arn}' was not found")
    return found


def _either(call: Call, arn: str, is_read: bool = False) -> Named:
    return _find(call, Balancer, arn, is_read) if ":loadbalancer/" in arn else _find(call, TargetGroup, arn, is_read)


def _prepare(call: Call, kind: type[N], path: str, params: Params) -> tuple[str, Tags, N | None]:
    """The new one's ARN and tags, and an earlier one with the same settings."""
    name, tags = params["Name"], read_tags(NAME, params.pop("Tags", []))
    arn = call.arn(NAME, f"{path}/{name}/{os.urandom(8).hex()}")
    for action in (call.action, "AddTags") if tags else (call.action,):
        call.authorize(f"{NAME}:{action}", arn, request_tags(tags))
    if not re.fullmatch(r"(?!internal-)[A-Za-z0-9]([A-Za-z0-9-]{0,30}[A-Za-z0-9])?", name):
        raise ApiError("ValidationError", f"The name '{name}' is not valid")
    earlier = next((one for one in call.region.table(kind).values() if one.settings["Name"] == name), None)
    if earlier and earlier.settings != params:
        code = "DuplicateLoadBalancerName" if kind is Balancer else "DuplicateTargetGroupName"
        raise ApiError(code, f"'{name}' exists, but with different settings")
    return arn, tags, earlier


def _listing(call: Call, kind: type[N], params: Params) -> tuple[list[N], str | None]:
    call.authorize(f"{NAME}:{call.action}", "*")
    by_name = {one.settings["Name"]: one for one in call.region.table(kind).values()}
    if unknown := set(params.get("Names", [])) - by_name.keys():
        raise ApiError(kind.not_found, f"{sorted(unknown)} not found")
    named = [by_name[name] for name in params.get("Names", by_name)]
    return call.page(named, lambda one: one.id, params.get("Marker"), params.get("PageSize", 400))


def _groups(call: Call, ids: list[str]) -> list[Group]:
    known = call.region.table(Group)
    if not all(one in known and call.world.core.visible(known[one].birth) for one in ids):
        raise ApiError("InvalidSecurityGroup", "One or more security groups are invalid")
    return [known[one] for one in ids]


def _balancer_view(call: Call, balancer: Balancer) -> View:
    name, subnet = balancer.settings["Name"], balancer.interface.subnet
    return {
        "LoadBalancerArn": balancer.id,
        "LoadBalancerName": name,
        "DNSName": f"{name}-{balancer.id[-16:]}.elb.{call.region.name}.{call.region.partition.suffix}",
        "Scheme": balancer.settings.get("Scheme", "internet-facing"),
        "Type": "network",
        "State": {"Code": "active"},
        "VpcId": call.region.vpc_of(subnet).id,
        "AvailabilityZones": [{"ZoneName": subnet.zone, "SubnetId": subnet.id}],
        "SecurityGroups": [group.id for group in balancer.interface.groups],
    }


@SERVICE.action(
    "CreateLoadBalancer", f"Name! Type!=network Scheme=internet-facing|internal Subnets![] SecurityGroups[] {TAGS}"
)
def create_load_balancer(call: Call, params: Params) -> View:
    arn, tags, balancer = _prepare(call, Balancer, "loadbalancer/net", params)
    if not balancer:
        if len(params["Subnets"]) != 1 or not (subnet := call.region.table(Subnet).get(params["Subnets"][0])):
            raise ApiError("SubnetNotFound", "fakecloud needs exactly one subnet, which exists")
        groups, address = _groups(call, params.get("SecurityGroups", [])), call.world.free_addresses(subnet.network, 1)
        interface = make_interface(call, subnet, address[0], groups, {}, {"Description": f"ELB net/{params['Name']}"})
        interface.birth = ASSUMED  # the service's own
        balancer = Balancer(id=arn, birth=call.world.core.birth(), tags=tags, settings=params, interface=interface)
    return {"LoadBalancers": [_balancer_view(call, call.region.add(balancer))]}


@SERVICE.action("DescribeLoadBalancers", PAGED)
def describe_load_balancers(call: Call, params: Params) -> View:
    page, token = _listing(call, Balancer, params)
    return {"LoadBalancers": [_balancer_view(call, one) for one in page], "NextMarker": token}


@SERVICE.action("SetSecurityGroups", "LoadBalancerArn! SecurityGroups![]")
def set_security_groups(call: Call, params: Params) -> View:
    _find(call, Balancer, params["LoadBalancerArn"]).interface.groups = _groups(call, params["SecurityGroups"])
    return {"SecurityGroupIds": params["SecurityGroups"]}


@SERVICE.action("DeleteLoadBalancer", "LoadBalancerArn!")
def delete_load_balancer(call: Call, params: Params) -> View:
    balancer = _find(call, Balancer, params["LoadBalancerArn"])
    lifecycle.delete_interface(call.world, call.region, balancer.interface)
    call.region.remove(balancer)
    return {}


@SERVICE.action(
    "CreateListener", "LoadBalancerArn! Protocol!=TCP Port!# DefaultActions![{Type!=forward TargetGroupArn!}]"
)
def create_listener(call: Call, params: Params) -> View:
    balancer, port = _find(call, Balancer, params["LoadBalancerArn"]), params["Port"]
    group = _find(call, TargetGroup, params["DefaultActions"][0]["TargetGroupArn"])
    if _balancer_of(call, group) not in (None, balancer):
        raise ApiError("TargetGroupAssociationLimit", "The target group cannot be associated with two load balancers")
    if balancer.listeners.setdefault(port, group) is not group:
        raise ApiError("DuplicateListener", "A listener already exists on this port for this load balancer")
    return {"Listeners": [{**params, "ListenerArn": f"{balancer.id.replace(':loadbalancer/', ':listener/')}/{port}"}]}


def _balancer_of(call: Call, group: TargetGroup) -> Balancer | None:
    return next((one for one in call.region.table(Balancer).values() if group in one.listeners.values()), None)


def _group_view(group: TargetGroup) -> View:
    settings = dict(group.settings)
    return {"TargetGroupArn": group.id, "TargetGroupName": settings.pop("Name"), **settings}


@SERVICE.action("CreateTargetGroup", f"Name! Protocol!=TCP Port!# VpcId! TargetType=instance {TAGS}")
def create_target_group(call: Call, params: Params) -> View:
    arn, tags, earlier = _prepare(call, TargetGroup, "targetgroup", params)
    if params["VpcId"] not in call.region.table(Vpc):
        raise ApiError("ValidationError", f"The VPC ID '{params['VpcId']}' is not found")
    group = earlier or TargetGroup(id=arn, birth=call.world.core.birth(), tags=tags, settings=params)
    return {"TargetGroups": [_group_view(call.region.add(group))]}


@SERVICE.action("DescribeTargetGroups", PAGED)
def describe_target_groups(call: Call, params: Params) -> View:
    page, token = _listing(call, TargetGroup, params)
    return {"TargetGroups": [_group_view(group) for group in page], "NextMarker": token}


@SERVICE.action("ModifyTargetGroupAttributes", "TargetGroupArn! Attributes![{Key! Value!}]")
def modify_target_group_attributes(call: Call, params: Params) -> View:
    _find(call, TargetGroup, params["TargetGroupArn"])
    for attribute in params["Attributes"]:
        if attribute["Key"] not in ("stickiness.enabled", "stickiness.type"):
            raise ApiError("ValidationError", f"fakecloud does not model the attribute {attribute['Key']}")
    return {"Attributes": params["Attributes"]}


@SERVICE.action("DeleteTargetGroup", "TargetGroupArn!")
def delete_target_group(call: Call, params: Params) -> View:
    group = _find(call, TargetGroup, params["TargetGroupArn"])
    if _balancer_of(call, group):
        raise ApiError("ResourceInUse", f"Target group '{group.id}' is currently in use by a listener or a rule")
    call.region.remove(group)
    return {}


def _members(call: Call, group: TargetGroup) -> list[Instance]:
    """An instance that has ended leaves by itself."""
    known = call.region.table(Instance)
    group.targets = {one for one in group.targets if known[one].state != "terminated"}
    return [known[one] for one in sorted(group.targets)]


@SERVICE.action("RegisterTargets", TARGETS)
def register_targets(call: Call, params: Params) -> View:
    group, ids = _find(call, TargetGroup, params["TargetGroupArn"]), {target["Id"] for target in params["Targets"]}
    running = {one.id for one in call.region.table(Instance).values() if one.state == "running"}
    if ids - running:
        raise ApiError("InvalidTarget", f"The following targets are not in a running state: {sorted(ids - running)}")
    group.targets |= ids
    return {}


@SERVICE.action("DeregisterTargets", TARGETS)
def deregister_targets(call: Call, params: Params) -> View:
    group, ids = _find(call, TargetGroup, params["TargetGroupArn"]), {target["Id"] for target in params["Targets"]}
    if unknown := ids - {one.id for one in _members(call, group)}:
        raise ApiError("InvalidTarget", f"The following targets are not registered: {sorted(unknown)}")
    group.targets -= ids
    return {}


@SERVICE.action("DescribeTargetHealth", "TargetGroupArn!")
def describe_target_health(call: Call, params: Params) -> View:
    group = _find(call, TargetGroup, params["TargetGroupArn"], is_read=True)
    balancer, port = _balancer_of(call, group), group.settings["Port"]

    def state(instance: Instance) -> str:
        if not balancer or instance.state != "running":
            return "unused"
        is_open = interface_admits(call.world, instance.interfaces[0], balancer.interface.address, port)
        return "healthy" if is_open else "unhealthy"

    views = [
        {"Target": {"Id": one.id, "Port": port}, "TargetHealth": {"State": state(one)}} for one in _members(call, group)
    ]
    return {"TargetHealthDescriptions": views}


@SERVICE.action("DescribeTags", "ResourceArns![]")
def describe_tags(call: Call, params: Params) -> View:
    if len(params["ResourceArns"]) > 20:
        raise ApiError("ValidationError", "At most 20 resources can be named")
    views = [
        {"ResourceArn": one.id, "Tags": [{"Key": key, "Value": value} for key, value in one.tags.items()] or None}
        for one in (_either(call, arn, is_read=True) for arn in params["ResourceArns"])
    ]
    return {"TagDescriptions": views}


@SERVICE.action("AddTags", f"ResourceArns![] {TAGS}")
def add_tags(call: Call, params: Params) -> View:
    for one in [_either(call, arn) for arn in params["ResourceArns"]]:
        one.tags = merge_tags(NAME, one.tags, read_tags(NAME, params.get("Tags", [])))
    return {}


@SERVICE.action("RemoveTags", "ResourceArns![] TagKeys![]")
def remove_tags(call: Call, params: Params) -> View:
    for one in [_either(call, arn) for arn in params["ResourceArns"]]:
        one.tags = {key: value for key, value in one.tags.items() if key not in params["TagKeys"]}
    return {}
