"""VPCs and subnets. Only machines in the region's first VPC can boot."""

from ipaddress import IPv4Network

from ..call import Call
from ..ec2.common import (
    PAGED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    conflict,
    find,
    invalid,
    listing,
    permit,
    permit_creation,
    tag_set,
)
from ..errors import ApiError
from ..markup import View
from ..records import ACCOUNT, Group, Interface, Resource, Subnet, Vpc
from ..shapes import Params
from ..world import new_id
from .records import InternetGateway, RouteTable, VpcEndpoint


def held(resource: Resource) -> ApiError:
    return ApiError(
        "DependencyViolation", f"The {resource.kind} '{resource.id}' has dependencies and cannot be deleted."
    )


def _block(text: str, code: str) -> IPv4Network:
    try:
        network = IPv4Network(text)
    except ValueError:
        raise invalid(f"Value ({text}) for parameter cidrBlock is invalid.") from None
    if not 16 <= network.prefixlen <= 28:
        raise ApiError(code, f"The CIDR '{text}' is invalid.")
    return network


def _view(vpc: Vpc) -> View:
    block = {"cidrBlock": str(vpc.network)}
    association = {**block, "associationId": "vpc-cidr-assoc-00000000", "cidrBlockState": {"state": "associated"}}
    facts = {"cidrBlockAssociationSet": [association], "state": "available", "ownerId": ACCOUNT}
    return {"vpcId": vpc.id, **block, **facts, "isDefault": bool(vpc.default_subnet), "tagSet": tag_set(vpc.tags)}


@SERVICE.action("DescribeVpcs", f"VpcId[] {PAGED}")
def describe_vpcs(call: Call, params: Params) -> View:
    filters: Filters[Vpc] = {
        "vpc-id": lambda vpc: vpc.id,
        "is-default": lambda vpc: str(bool(vpc.default_subnet)).lower(),
    }
    page, token = listing(call, params, Vpc, "VpcId", filters)
    return {"vpcSet": list(map(_view, page)), "nextToken": token}


@SERVICE.action("CreateVpc", f"CidrBlock! {TAG_SPECIFICATION}")
def create_vpc(call: Call, params: Params) -> View:
    tags, network = permit_creation(call, params, Vpc), _block(params["CidrBlock"], "InvalidVpc.Range")
    if len(call.region.table(Vpc)) == 5:
        raise ApiError("VpcLimitExceeded", "The maximum number of VPCs has been reached.")
    birth = call.world.core.birth()
    vpc = call.region.add(Vpc(id=new_id("vpc"), birth=birth, tags=tags, network=network, has_host_names=False))
    call.region.add(RouteTable(id=new_id("rtb"), birth=birth, vpc=vpc, is_main=True))
    return {"vpc": _view(vpc)}


@SERVICE.action("ModifyVpcAttribute", "VpcId! EnableDnsHostnames!{Value!?}")
def modify_vpc_attribute(call: Call, params: Params) -> None:
    vpc = find(call, Vpc, params["VpcId"])
    permit(call, vpc)
    vpc.has_host_names = params["EnableDnsHostnames"]["Value"]


@SERVICE.action("DescribeVpcAttribute", "VpcId! Attribute!=enableDnsHostnames|enableDnsSupport")
def describe_vpc_attribute(call: Call, params: Params) -> View:
    vpc, attribute = find(call, Vpc, params["VpcId"]), params["Attribute"]
    permit(call, vpc)
    return {"vpcId": vpc.id, attribute: {"value": vpc.has_host_names or attribute == "enableDnsSupport"}}


@SERVICE.action("DeleteVpc", "VpcId!")
def delete_vpc(call: Call, params: Params) -> None:
    vpc, region = find(call, Vpc, params["VpcId"]), call.region
    permit(call, vpc)
    tables = [table for table in region.table(RouteTable).values() if table.vpc is vpc]
    holders = [
        *(region.vpc_of(subnet) for subnet in region.table(Subnet).values()),
        *(region.vpc_of(group) for group in region.table(Group).values()),
        *(gateway.vpc for gateway in region.table(InternetGateway).values()),
        *(endpoint.vpc for endpoint in region.table(VpcEndpoint).values()),
    ]
    if vpc in holders or len(tables) > 1:
        raise held(vpc)
    region.remove(tables[0])
    region.remove(vpc)


@SERVICE.action("CreateSubnet", f"VpcId! CidrBlock! AvailabilityZone! {TAG_SPECIFICATION}")
def create_subnet(call: Call, params: Params) -> View:
    vpc, zone = find(call, Vpc, params["VpcId"]), params["AvailabilityZone"]
    tags, network = permit_creation(call, params, Subnet, vpc), _block(params["CidrBlock"], "InvalidSubnet.Range")
    if zone not in call.region.zones:
        raise invalid(f"Value ({zone}) for parameter availabilityZone is invalid.")
    if not network.subnet_of(vpc.network):
        raise ApiError("InvalidSubnet.Range", f"The CIDR '{network}' is invalid.")
    others = [other for other in call.region.table(Subnet).values() if call.region.vpc_of(other) is vpc]
    if any(other.network.overlaps(network) for other in others):
        raise ApiError("InvalidSubnet.Conflict", f"The CIDR '{network}' conflicts with another subnet")
    subnet = Subnet(id=new_id("subnet"), birth=call.world.core.birth(), tags=tags, zone=zone, network=network, vpc=vpc)
    call.region.add(subnet).maps_public_address = False
    facts = {"vpcId": vpc.id, "cidrBlock": str(network), "availabilityZone": zone, "state": "available"}
    return {"subnet": {"subnetId": subnet.id, **facts, "tagSet": tag_set(tags)}}


@SERVICE.action("ModifySubnetAttribute", "SubnetId! MapPublicIpOnLaunch{Value!?}")
def modify_subnet_attribute(call: Call, params: Params) -> None:
    subnet = find(call, Subnet, params["SubnetId"])
    permit(call, subnet)
    if len(params) != 2:
        raise conflict("Exactly one attribute can be modified at a time")
    subnet.maps_public_address = params["MapPublicIpOnLaunch"]["Value"]


@SERVICE.action("DeleteSubnet", "SubnetId!")
def delete_subnet(call: Call, params: Params) -> None:
    subnet = find(call, Subnet, params["SubnetId"])
    permit(call, subnet)
    if any(interface.subnet is subnet for interface in call.region.table(Interface).values()):
        raise held(subnet)
    for table in call.region.table(RouteTable).values():
        table.subnets = [other for other in table.subnets if other is not subnet]
    call.region.remove(subnet)
