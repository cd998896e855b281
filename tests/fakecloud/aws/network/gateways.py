"""Internet gateways and NAT gateways."""

from .. import lifecycle
from ..call import Call
from ..ec2.common import (
    PAGED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    find,
    listing,
    once,
    permit,
    permit_creation,
    tag_set,
)
from ..ec2.interfaces import make_interface
from ..errors import ApiError
from ..markup import View
from ..records import ACCOUNT, Address, Interface, Subnet, Vpc
from ..shapes import Params
from ..world import new_id
from .records import InternetGateway, NatGateway
from .vpcs import held


def _gateway_view(gateway: InternetGateway) -> View:
    # EC2 says "available" here, which its own model does not list.
    attachments = [{"vpcId": gateway.vpc.id}] if gateway.vpc else []
    return {
        "internetGatewayId": gateway.id,
        "ownerId": ACCOUNT,
        "attachmentSet": attachments,
        "tagSet": tag_set(gateway.tags),
    }


@SERVICE.action("CreateInternetGateway", TAG_SPECIFICATION)
def create_internet_gateway(call: Call, params: Params) -> View:
    tags = permit_creation(call, params, InternetGateway)
    gateway = call.region.add(InternetGateway(id=new_id("igw"), birth=call.world.core.birth(), tags=tags))
    return {"internetGateway": _gateway_view(gateway)}


@SERVICE.action("DescribeInternetGateways", f"InternetGatewayId[] {PAGED}")
def describe_internet_gateways(call: Call, params: Params) -> View:
    filters: Filters[InternetGateway] = {"internet-gateway-id": lambda gateway: gateway.id}
    page, token = listing(call, params, InternetGateway, "InternetGatewayId", filters)
    return {"internetGatewaySet": list(map(_gateway_view, page)), "nextToken": token}


def _pair(call: Call, params: Params) -> tuple[InternetGateway, Vpc]:
    gateway, vpc = find(call, InternetGateway, params["InternetGatewayId"]), find(call, Vpc, params["VpcId"])
    permit(call, gateway, vpc)
    return gateway, vpc


def _has_gateway(call: Call, vpc: Vpc) -> bool:
    return any(gateway.vpc is vpc for gateway in call.region.table(InternetGateway).values())


@SERVICE.action("AttachInternetGateway", "InternetGatewayId! VpcId!")
def attach_internet_gateway(call: Call, params: Params) -> None:
    gateway, vpc = _pair(call, params)
    if gateway.vpc:
        raise ApiError("Resource.AlreadyAssociated", f"resource {gateway.id} is already attached to {gateway.vpc.id}")
    if _has_gateway(call, vpc):
        raise ApiError("InvalidParameterValue", f"Network {vpc.id} already has an internet gateway attached")
    gateway.vpc = vpc


@SERVICE.action("DetachInternetGateway", "InternetGatewayId! VpcId!")
def detach_internet_gateway(call: Call, params: Params) -> None:
    gateway, vpc = _pair(call, params)
    if gateway.vpc is not vpc:
        raise ApiError("Gateway.NotAttached", f"resource {gateway.id} is not attached to network {vpc.id}")
    if any(each.public_address and each.subnet.vpc is vpc for each in call.region.table(Interface).values()):
        raise ApiError("DependencyViolation", f"Network {vpc.id} has some mapped public address(es).")
    gateway.vpc = None


@SERVICE.action("DeleteInternetGateway", "InternetGatewayId!")
def delete_internet_gateway(call: Call, params: Params) -> None:
    gateway = find(call, InternetGateway, params["InternetGatewayId"])
    permit(call, gateway)
    if gateway.vpc:
        raise held(gateway)
    call.region.remove(gateway)


def _nat_view(call: Call, gateway: NatGateway) -> View:
    subnet = gateway.interface.subnet
    return {
        "natGatewayId": gateway.id,
        "state": gateway.state,
        "subnetId": subnet.id,
        "vpcId": call.region.vpc_of(subnet).id,
        "natGatewayAddressSet": [{"allocationId": gateway.allocation, "networkInterfaceId": gateway.interface.id}],
        "tagSet": tag_set(gateway.tags),
    }


@SERVICE.action("CreateNatGateway", f"SubnetId! AllocationId! ClientToken {TAG_SPECIFICATION}")
def create_nat_gateway(call: Call, params: Params) -> View:
    def make() -> NatGateway:
        subnet, address = find(call, Subnet, params["SubnetId"]), find(call, Address, params["AllocationId"])
        tags, world = permit_creation(call, params, NatGateway, subnet, address), call.world
        # EC2 would take these two, and then let the gateway fail.
        if address.interface:
            raise ApiError("Resource.AlreadyAssociated", f"Elastic IP address [{address.id}] is already associated")
        if not _has_gateway(call, call.region.vpc_of(subnet)):
            raise ApiError("Gateway.NotAttached", "The network has no Internet gateway attached")
        interface = make_interface(call, subnet, world.free_addresses(subnet.network, 1)[0], [], {}, {})
        address.interface, address.association_id, interface.elastic = interface, new_id("eipassoc"), address
        gateway = NatGateway(
            id=new_id("nat"), birth=world.core.birth(), tags=tags, interface=interface, allocation=address.id
        )
        world.core.pass_through(gateway, "creating", lambda: setattr(gateway, "state", "available"))
        return call.region.add(gateway)

    return {"natGateway": _nat_view(call, once(call, params, make))}


@SERVICE.action("DescribeNatGateways", f"NatGatewayId[] {PAGED}")
def describe_nat_gateways(call: Call, params: Params) -> View:
    filters: Filters[NatGateway] = {"nat-gateway-id": lambda gateway: gateway.id}
    page, token = listing(call, params, NatGateway, "NatGatewayId", filters)
    return {"natGatewaySet": [_nat_view(call, gateway) for gateway in page], "nextToken": token}


@SERVICE.action("DeleteNatGateway", "NatGatewayId!")
def delete_nat_gateway(call: Call, params: Params) -> View:
    gateway = find(call, NatGateway, params["NatGatewayId"])
    permit(call, gateway)

    def finish() -> None:
        gateway.state = "deleted"  # and stays listed, as a terminated instance does
        gateway.interface.wants_public = False
        lifecycle.delete_interface(call.world, call.region, gateway.interface)

    if not gateway.state.startswith("delet"):
        gateway.state = "deleting"
        call.world.core.pass_through(gateway, "detaching", finish)
    return {"natGatewayId": gateway.id}
