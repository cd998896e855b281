from dataclasses import dataclass, field

from ..records import Group, Interface, Resource, Subnet, Vpc


@dataclass(eq=False, repr=False, kw_only=True)
class InternetGateway(Resource):
    kind = "internet-gateway"
    not_found = "InvalidInternetGatewayID.NotFound"
    vpc: Vpc | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class NatGateway(Resource):
    kind = "natgateway"
    not_found = "NatGatewayNotFound"
    interface: Interface
    allocation: str
    state: str = "pending"


@dataclass(eq=False, repr=False, kw_only=True)
class RouteTable(Resource):
    kind = "route-table"
    not_found = "InvalidRouteTableID.NotFound"
    vpc: Vpc
    is_main: bool = False
    routes: dict[str, str] = field(default_factory=dict)  # a destination's target
    subnets: list[Subnet] = field(default_factory=list)


@dataclass(eq=False, repr=False, kw_only=True)
class VpcEndpoint(Resource):
    kind = "vpc-endpoint"
    not_found = "InvalidVpcEndpointId.NotFound"
    vpc: Vpc
    service: str
    is_gateway: bool
    has_private_dns: bool = False
    tables: list[str] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
