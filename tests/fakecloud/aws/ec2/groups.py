"""Security groups. Only ingress is enforced; everything may leave."""

import re
from ipaddress import IPv4Address, IPv4Network

from ..call import Call
from ..errors import ApiError
from ..markup import View
from ..records import ACCOUNT, Group, Instance, Interface, Rule, Vpc
from ..shapes import Params
from ..world import World, new_id
from .common import (
    PAGED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    conflict,
    find,
    invalid,
    listing,
    missing,
    permit,
    permit_creation,
    tag_set,
)

PORTS = "IpProtocol FromPort# ToPort#"
PERMISSIONS = (
    f"GroupId! {PORTS} CidrIp "
    f"IpPermissions[{{{PORTS} Groups[{{GroupId! UserId Description}}] IpRanges[{{CidrIp! Description}}] "
    "PrefixListIds[{PrefixListId! Description}]}]"
)
TEXT = re.compile(r"[a-zA-Z0-9 ._:/()#,@\[\]+=&;{}!$*-]{1,255}")
PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp"}


def admits(world: World, instance: Instance, source: str, port: int) -> bool:
    return bool(instance.interfaces) and interface_admits(world, instance.interfaces[0], source, port)


def interface_admits(world: World, interface: Interface, source: str, port: int) -> bool:
    sender = world.addresses.get(source)
    # A group names private addresses only.
    return groups_admit(interface.groups, source, sender.groups if sender and sender.address == source else [], port)


def groups_admit(groups: list[Group], source: str, of_source: list[Group], port: int) -> bool:
    sender_groups = {group.id for group in of_source}
    return any(
        (rule.protocol == "-1" or (rule.protocol == "tcp" and (rule.low or 0) <= port <= (rule.high or 0)))
        and (IPv4Address(source) in IPv4Network(rule.source) if "/" in rule.source else rule.source in sender_groups)
        for group in groups
        for rule in group.rules
    )


def group_set(groups: list[Group]) -> list[View]:
    return [{"groupId": group.id, "groupName": group.name} for group in groups]


def _text(text: str, what: str) -> str:
    if not TEXT.fullmatch(text):
        raise invalid(f"Invalid {what}: it must match {TEXT.pattern}")
    return text


@SERVICE.action("CreateSecurityGroup", f"GroupName! GroupDescription! VpcId {TAG_SPECIFICATION}")
def create_security_group(call: Call, params: Params) -> View:
    if "VpcId" not in params:
        raise ApiError("VPCIdNotSpecified", "No default VPC for this user")
    tags = permit_creation(call, params, Group, find(call, Vpc, params["VpcId"]))
    name, description = _text(params["GroupName"], "group name"), _text(params["GroupDescription"], "description")
    if name.startswith("sg-"):
        raise invalid("Group names may not be in the format sg-*")
    if any(group.name.lower() == name.lower() for group in call.region.table(Group).values()):
        raise ApiError("InvalidGroup.Duplicate", f"The security group '{name}' already exists for this VPC")
    group = Group(id=new_id("sg"), birth=call.world.core.birth(), tags=tags, name=name, description=description)
    call.region.add(group).vpc = find(call, Vpc, params["VpcId"])
    return {"groupId": group.id, "tagSet": tag_set(tags)}


@SERVICE.action("DescribeSecurityGroups", f"GroupId[] {PAGED}")
def describe_security_groups(call: Call, params: Params) -> View:
    filters: Filters[Group] = {
        "description": lambda group: group.description,
        "group-id": lambda group: group.id,
        "group-name": lambda group: group.name,
        "ip-permission.group-id": lambda group: [rule.source for rule in group.rules if "/" not in rule.source],
        "vpc-id": lambda group: call.region.vpc_of(group).id,
    }
    page, token = listing(call, params, Group, "GroupId", filters)
    views = [
        {
            "ownerId": ACCOUNT,
            "groupId": group.id,
            "groupName": group.name,
            "groupDescription": group.description,
            "vpcId": call.region.vpc_of(group).id,
            "ipPermissions": _permission_views(group.rules),
            "ipPermissionsEgress": _permission_views(group.egress),
            "tagSet": tag_set(group.tags),
        }
        for group in page
    ]
    return {"securityGroupInfo": views, "nextToken": token}


def _permission_views(rules: dict[Rule, str | None]) -> list[View]:
    """Rules with the same protocol and ports are shown as one."""
    views: dict[object, View] = {}
    for rule, description in rules.items():
        blank: View = {"ipProtocol": rule.protocol, "fromPort": rule.low, "toPort": rule.high}
        view = views.setdefault(
            rule[:3], {**blank, "groups": [], "ipRanges": [], "ipv6Ranges": [], "prefixListIds": []}
        )
        if "/" in rule.source:
            view["ipRanges"].append({"cidrIp": rule.source, "description": description})
        elif rule.source.startswith("pl-"):
            view["prefixListIds"].append({"prefixListId": rule.source, "description": description})
        else:
            view["groups"].append({"userId": ACCOUNT, "groupId": rule.source, "description": description})
    return list(views.values())


@SERVICE.action("DeleteSecurityGroup", "GroupId!")
def delete_security_group(call: Call, params: Params) -> View:
    group = find(call, Group, params["GroupId"])
    permit(call, group)
    if group is call.region.default_group:
        raise ApiError("CannotDelete", "The default group cannot be deleted by a user")
    others = [other for other in call.region.table(Group).values() if other is not group]
    named = any(rule.source == group.id for other in others for rule in other.rules)
    if named or any(group in interface.groups for interface in call.region.table(Interface).values()):
        raise ApiError("DependencyViolation", f"resource {group.id} has a dependent object")
    call.region.remove(group)
    return {"return": True, "groupId": group.id}


def _ports(permission: Params) -> tuple[str, int | None, int | None]:
    given, low, high = permission.get("IpProtocol", ""), permission.get("FromPort"), permission.get("ToPort")
    protocol = PROTOCOLS.get(given, given)
    if protocol == "-1":
        return protocol, None, None
    if protocol not in PROTOCOLS.values():
        raise invalid(f"Invalid value '{given}' for IP protocol.")
    if low is None or high is None or not (protocol == "icmp" or 0 <= low <= high <= 65535):
        raise invalid(f"Invalid value for portRange. Must specify both from and to ports with {protocol}.")
    return protocol, low, high


def _block(text: str) -> str:
    try:
        return str(IPv4Network(text if "/" in text else "", strict=False))
    except ValueError:
        raise invalid(f"CIDR block {text} is malformed") from None


def _rules(call: Call, params: Params) -> dict[Rule, str | None]:
    if "IpPermissions" in params and params.keys() - {"GroupId", "IpPermissions"}:
        raise conflict("IpPermissions cannot be combined with a rule's separate parameters")
    if not params.keys() & {"IpPermissions", "CidrIp"}:
        raise missing("IpPermissions")
    rules: dict[Rule, str | None] = {}
    for permission in params.get("IpPermissions") or [{**params, "IpRanges": [params]}]:
        sources = [(_block(one["CidrIp"]), one) for one in permission.get("IpRanges", [])]
        sources += [(find(call, Group, one["GroupId"]).id, one) for one in permission.get("Groups", [])]
        sources += [(one["PrefixListId"], one) for one in permission.get("PrefixListIds", [])]
        if not sources:
            raise missing("IpRanges or Groups")
        for source, one in sources:
            if (rule := Rule(*_ports(permission), source)) in rules:
                raise invalid("The same permission must not appear multiple times")
            rules[rule] = _text(one["Description"], "rule description") if one.get("Description") else None
    return rules


@SERVICE.action("AuthorizeSecurityGroupEgress", PERMISSIONS)
@SERVICE.action("AuthorizeSecurityGroupIngress", PERMISSIONS)
def authorize_rules(call: Call, params: Params) -> None:
    group = find(call, Group, params["GroupId"])
    permit(call, group)
    rules, present = _rules(call, params), group.egress if call.action.endswith("Egress") else group.rules
    for rule in rules.keys() & present.keys():
        raise ApiError("InvalidPermission.Duplicate", f"the specified rule {tuple(rule)} already exists")
    if len(rules) + len(present) > 60:
        raise ApiError("RulesPerSecurityGroupLimitExceeded", "The maximum number of rules per group has been reached.")
    present.update(rules)


@SERVICE.action("RevokeSecurityGroupIngress", PERMISSIONS)
def revoke_ingress(call: Call, params: Params) -> None:
    group = find(call, Group, params["GroupId"])
    permit(call, group)
    rules = _rules(call, params)
    if rules.keys() - group.rules.keys():
        raise ApiError("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
    for rule in rules:
        del group.rules[rule]
