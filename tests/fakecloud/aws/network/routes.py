"""Route tables and VPC endpoints. They are records: what instances really reach is the setting `instance_services`.

The region's first VPC is described as that setting has it, besides whatever was made through the API.
"""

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
    once,
    permit,
    permit_creation,
    tag_set,
    visible,
)
from ..errors import ApiError
from ..markup import View
from ..records import ACCOUNT, Group, Subnet, Vpc
from ..shapes import Params
from ..world import new_id
from .records import InternetGateway, NatGateway, RouteTable, VpcEndpoint
from .vpcs import held

EVERYWHERE = "0.0.0.0/0"
MAIN, PRIVATE = "rtb-00000000000000001", "rtb-00000000000000002"


def _assumed_tables(call: Call) -> list[RouteTable]:
    """A subnet that gives no public addresses is behind a NAT gateway."""
    region = call.region
    if call.world.core.settings.instance_services is not None:
        return [RouteTable(id=MAIN, vpc=region.vpc, is_main=True)]
    taken = [subnet for table in region.table(RouteTable).values() for subnet in table.subnets]
    private = [
        subnet
        for subnet in region.table(Subnet).values()
        if region.vpc_of(subnet) is region.vpc and subnet not in taken and not call.world.maps_public_address(subnet)
    ]
    return [
        RouteTable(id=MAIN, vpc=region.vpc, is_main=True, routes={EVERYWHERE: "igw-00000000000000001"}),
        RouteTable(id=PRIVATE, vpc=region.vpc, routes={EVERYWHERE: "nat-00000000000000001"}, subnets=private),
    ]


def _assumed_endpoints(call: Call) -> list[VpcEndpoint]:
    services = call.world.core.settings.instance_services
    return [
        VpcEndpoint(
            id=f"vpce-{number:017}",
            vpc=call.region.vpc,
            service=f"com.amazonaws.{call.region.name}.{name}",
            is_gateway=name == "s3",
            has_private_dns=name != "s3",
            tables=[MAIN, PRIVATE] if name == "s3" else [],
        )
        for number, name in enumerate(["s3"] if services is None else services)
    ]


def _table_view(call: Call, table: RouteTable) -> View:
    def route(destination: str, target: str) -> View:
        nat = call.region.table(NatGateway).get(target)
        state = "blackhole" if nat and nat.state == "deleted" else "active"
        member = "natGatewayId" if target.startswith("nat-") else "gatewayId"
        return {"destinationCidrBlock": destination, member: target, "state": state}

    associations: list[View] = [{"main": False, "subnetId": subnet.id} for subnet in table.subnets]
    associations += [{"main": True}] if table.is_main else []
    return {
        "routeTableId": table.id,
        "vpcId": table.vpc.id,
        "ownerId": ACCOUNT,
        "associationSet": [{**each, "routeTableId": table.id} for each in associations],
        "routeSet": [route(*each) for each in {str(table.vpc.network): "local", **table.routes}.items()],
        "tagSet": tag_set(table.tags),
    }


@SERVICE.action("DescribeRouteTables", f"RouteTableId[] {PAGED}")
def describe_route_tables(call: Call, params: Params) -> View:
    filters: Filters[RouteTable] = {
        "association.main": lambda table: str(table.is_main).lower(),
        "association.subnet-id": lambda table: [subnet.id for subnet in table.subnets],
        "route-table-id": lambda table: table.id,
        "vpc-id": lambda table: table.vpc.id,
    }
    among = visible(call, RouteTable) + _assumed_tables(call)
    page, token = listing(call, params, RouteTable, "RouteTableId", filters, among)
    return {"routeTableSet": [_table_view(call, table) for table in page], "nextToken": token}


@SERVICE.action("CreateRouteTable", f"VpcId! ClientToken {TAG_SPECIFICATION}")
def create_route_table(call: Call, params: Params) -> View:
    def make() -> RouteTable:
        vpc = find(call, Vpc, params["VpcId"])
        tags = permit_creation(call, params, RouteTable, vpc)
        return call.region.add(RouteTable(id=new_id("rtb"), birth=call.world.core.birth(), tags=tags, vpc=vpc))

    return {"routeTable": _table_view(call, once(call, params, make))}


@SERVICE.action("DeleteRouteTable", "RouteTableId!")
def delete_route_table(call: Call, params: Params) -> None:
    table = find(call, RouteTable, params["RouteTableId"])
    permit(call, table)
    if table.is_main or table.subnets:
        raise held(table)
    call.region.remove(table)


@SERVICE.action("AssociateRouteTable", "RouteTableId! SubnetId!")
def associate_route_table(call: Call, params: Params) -> View:
    table, subnet = find(call, RouteTable, params["RouteTableId"]), find(call, Subnet, params["SubnetId"])
    permit(call, table, subnet)
    if call.region.vpc_of(subnet) is not table.vpc:
        raise invalid(f"route table {table.id} and subnet {subnet.id} belong to different networks")
    if any(subnet in other.subnets for other in call.region.table(RouteTable).values() if other is not table):
        raise ApiError("Resource.AlreadyAssociated", "the specified association conflicts with an existing association")
    table.subnets += [] if subnet in table.subnets else [subnet]
    return {"associationId": f"rtbassoc-{subnet.id[7:]}", "associationState": {"state": "associated"}}


ROUTE = "RouteTableId! DestinationCidrBlock! GatewayId NatGatewayId"


@SERVICE.action("CreateRoute", ROUTE)
@SERVICE.action("ReplaceRoute", ROUTE)
def set_route(call: Call, params: Params) -> None:
    table, destination = find(call, RouteTable, params["RouteTableId"]), params["DestinationCidrBlock"]
    permit(call, table)
    if ("GatewayId" in params) == ("NatGatewayId" in params):
        raise conflict("The request must contain exactly one target")
    if "GatewayId" in params and find(call, InternetGateway, params["GatewayId"]).vpc is not table.vpc:
        raise invalid(f"route table {table.id} and network gateway {params['GatewayId']} belong to different networks")
    target = params.get("GatewayId") or find(call, NatGateway, params["NatGatewayId"]).id
    if call.action == "CreateRoute" and table.routes.get(destination, target) != target:
        raise ApiError("RouteAlreadyExists", f"The route identified by {destination} already exists.")
    if call.action == "ReplaceRoute" and destination not in table.routes:
        raise invalid(f"There is no route defined for '{destination}' in the route table. Use CreateRoute instead.")
    table.routes[destination] = target


def _endpoint_view(endpoint: VpcEndpoint) -> View:
    return {
        "vpcEndpointId": endpoint.id,
        "vpcEndpointType": "Gateway" if endpoint.is_gateway else "Interface",
        "vpcId": endpoint.vpc.id,
        "serviceName": endpoint.service,
        "state": "Available",
        "routeTableIdSet": endpoint.tables,
        "groupSet": [{"groupId": group.id, "groupName": group.name} for group in endpoint.groups],
        "privateDnsEnabled": endpoint.has_private_dns,
    }


@SERVICE.action(
    "CreateVpcEndpoint",
    "VpcId! ServiceName! VpcEndpointType=Gateway|Interface RouteTableId[] SecurityGroupId[] "
    "PrivateDnsEnabled? ClientToken",
)
def create_vpc_endpoint(call: Call, params: Params) -> View:
    vpc, is_gateway = find(call, Vpc, params["VpcId"]), params.get("VpcEndpointType") != "Interface"
    permit_creation(call, params, VpcEndpoint, vpc)
    endpoint = VpcEndpoint(
        id=new_id("vpce"),
        birth=call.world.core.birth(),
        vpc=vpc,
        service=params["ServiceName"],
        is_gateway=is_gateway,
        has_private_dns=params.get("PrivateDnsEnabled", not is_gateway),
        tables=[find(call, RouteTable, one).id for one in params.get("RouteTableId", [])],
        groups=[find(call, Group, one) for one in params.get("SecurityGroupId", [])],
    )
    return {"vpcEndpoint": _endpoint_view(call.region.add(endpoint))}


@SERVICE.action("DescribeVpcEndpoints", f"VpcEndpointId[] {PAGED}")
def describe_vpc_endpoints(call: Call, params: Params) -> View:
    filters: Filters[VpcEndpoint] = {"vpc-id": lambda endpoint: endpoint.vpc.id}
    among = visible(call, VpcEndpoint) + _assumed_endpoints(call)
    page, token = listing(call, params, VpcEndpoint, "VpcEndpointId", filters, among)
    return {"vpcEndpointSet": list(map(_endpoint_view, page)), "nextToken": token}
