"""Networks, their subnetworks, routes and peerings."""

import os
from ipaddress import IPv4Network

from ..errors import Json, OperationError, bad_request, invalid, stale, unmodelled
from ..methods import Call
from ..places import REGIONS
from ..pools import Addresses
from ..records import Origin, Resource, link, new_fingerprint, path_of
from ..shapes import merged, without_empty
from ..world import World
from .collection import Collection, blocker_of, in_use, referenced, remove
from .operations import operate, operating

NETWORK_CHANGES = {
    "mtu": int,
    "routingConfig": {"routingMode": "REGIONAL|GLOBAL"},
    "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL|BEFORE_CLASSIC_FIREWALL",
}
NETWORKS = Collection(
    "networks",
    "network",
    "global",
    {"name!": str, "description": str, "autoCreateSubnetworks": bool, "networkProfile": str, **NETWORK_CHANGES},
)
SUBNET_CHANGES = {
    "privateIpGoogleAccess": bool,
    "secondaryIpRanges": [{"rangeName!": str, "ipCidrRange!": str}],
    "stackType": "IPV4_ONLY|IPV4_IPV6",
    "ipv6AccessType": "EXTERNAL|INTERNAL",
    "logConfig": {"enable": bool},
}
SUBNETWORKS = Collection(
    "subnetworks",
    "subnetwork",
    "region",
    {"name!": str, "description": str, "network!": str, "ipCidrRange!": str, "purpose": "PRIVATE", **SUBNET_CHANGES},
)
ROUTES = Collection(
    "routes",
    "route",
    "global",
    {
        "name!": str,
        "description": str,
        "network!": str,
        "destRange!": str,
        "priority": int,
        "tags": [str],
        "nextHopGateway": str,
        "nextHopIp": str,
    },
)


def parse_range(text: str, field: str, strict: bool = True) -> IPv4Network:
    try:
        return IPv4Network(text, strict)
    except ValueError:
        raise invalid(field, text, "Must be an IPv4 range in CIDR notation, without host bits.") from None


def _ranges_of(subnet: Json) -> list[IPv4Network]:
    holders = [subnet, *subnet.get("secondaryIpRanges", [])]
    return [parse_range(holder["ipCidrRange"], "resource.ipCidrRange") for holder in holders]


def ranges_in(world: World, network: Resource, but: str = "") -> list[IPv4Network]:
    """Those of its subnetworks, and those reserved for peerings."""
    subnets = [one for one in world.users(network.path, "subnetworks") if one.path != but]
    reserved = [(one.body["address"], one.body["prefixLength"]) for one in world.users(network.path, "addresses")]
    return [found for subnet in subnets for found in _ranges_of(subnet.body)] + list(map(IPv4Network, reserved))


def _add_route(world: World, holder: Resource, body: Json) -> None:
    path = f"projects/{holder.project}/global/routes/default-route-{os.urandom(8).hex()}"
    ROUTES.add(world, path, body, "google", [holder.path])


def _furnish_subnet(world: World, network: Resource, subnet: Resource) -> None:
    cidr, url = subnet.body["ipCidrRange"], link(network.path)
    world.subnet_addresses[subnet.path] = Addresses(cidr)
    network.body.setdefault("subnetworks", []).append(link(subnet.path))
    _add_route(world, subnet, {"network": url, "destRange": cidr, "priority": 0, "nextHopNetwork": url})


def _subnet_body(network: Resource, given: Json) -> Json:
    usual = {"privateIpGoogleAccess": False, "purpose": "PRIVATE", "stackType": "IPV4_ONLY"}
    gateway = str(IPv4Network(given["ipCidrRange"])[1])
    return usual | given | {"network": link(network.path), "gatewayAddress": gateway, "fingerprint": new_fingerprint()}


def _network_body(given: Json) -> Json:
    return {"mtu": 1460, "routingConfig": {"routingMode": "REGIONAL"}} | given


def _furnish_network(world: World, network: Resource) -> None:
    gateway = link(f"projects/{network.project}/global/gateways/default-internet-gateway")
    way_out = {"network": link(network.path), "destRange": "0.0.0.0/0", "priority": 1000, "nextHopGateway": gateway}
    _add_route(world, network, way_out)
    for index, region in enumerate(REGIONS if network.body["autoCreateSubnetworks"] else []):
        path = f"projects/{network.project}/regions/{region}/subnetworks/{network.name}"
        body = _subnet_body(network, {"ipCidrRange": f"10.{128 + 2 * index}.0.0/20"})
        _furnish_subnet(world, network, SUBNETWORKS.add(world, path, body, "google", [network.path]))


def add_default(world: World, project: str) -> Resource:
    body = _network_body({"description": "Default network for the project", "autoCreateSubnetworks": True})
    network = NETWORKS.add(world, f"projects/{project}/global/networks/default", body, "google")
    _furnish_network(world, network)
    return network


def _check_mtu(body: Json) -> None:
    if not 1300 <= body["mtu"] <= 8896:
        raise invalid("resource.mtu", body["mtu"], "Must be between 1300 and 8896.")


@NETWORKS.inserting()
def insert_network(call: Call) -> Json:
    path, body = NETWORKS.new_path(call), _network_body(call.body)
    if "autoCreateSubnetworks" not in body:
        raise bad_request("Without autoCreateSubnetworks this asks for a legacy network, which cannot be created.")
    _check_mtu(body)
    operation = NETWORKS.create(call, path, body, charges={"NETWORKS": 1})
    _furnish_network(call.world, call.world.at(path))
    return operation


@operating("networks.patch", f"PATCH {NETWORKS.one}", body=NETWORK_CHANGES)
def patch_network(call: Call) -> Json:
    network = NETWORKS.settled(call, "update")
    body = _network_body(merged(network.body, call.body))
    _check_mtu(body)
    if body["mtu"] != network.body["mtu"] and _running_in(call.world, network):
        raise bad_request("The MTU cannot be changed while VMs run in the network.")
    network.body = body
    return operate(call, network.path)


def _running_in(world: World, network: Resource) -> bool:
    return any(vm.powered and vm.interface["network"] == link(network.path) for vm in world.vms.values())


@NETWORKS.deleting()
def delete_network(call: Call) -> Json:
    """Unlike the others, it says only in its operation that it is in use."""
    world, network = call.world, NETWORKS.settled(call, "delete")
    blockers = [blocker_of(world, holder) for holder in (network, *world.users(network.path, "subnetworks"))]
    blockers += [f"{network.path}/peerings/{peering['name']}" for peering in network.body.get("peerings", [])]
    blockers += [one.path for one in world.file_systems.values() if one.network == network.path]
    if blocker := next(filter(None, blockers), None):
        raise OperationError("RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", in_use("network", network.path, blocker))
    return remove(call, network, lambda *_: None)


def add_peering(world: World, network: Resource, name: str, origin: Origin) -> None:
    if (network.path, name) not in world.peering_origins:
        world.peering_origins[network.path, name] = origin
        peer = link(f"projects/t{os.urandom(8).hex()}-tp/global/networks/servicenetworking")
        network.body.setdefault("peerings", []).append({"name": name, "network": peer, "state": "ACTIVE"})


def drop_peering(world: World, network: Resource, name: str) -> None:
    world.peering_origins.pop((network.path, name), None)
    if name.startswith("servicenetworking"):
        world.connections.pop(network.path, None)
    others = [peering for peering in network.body.get("peerings", []) if peering["name"] != name]
    network.body = without_empty(network.body | {"peerings": others})


@operating("networks.removePeering", f"POST {NETWORKS.one}/removePeering", body={"name!": str})
def remove_peering(call: Call) -> Json:
    """Google does not ask whether a file system still needs it."""
    network, name = NETWORKS.settled(call, "removePeering"), call.body["name"]
    if (network.path, name) not in call.world.peering_origins:
        raise bad_request(f"There is no peering '{name}' in the network '{network.name}'.")
    return operate(call, network.path, lambda: drop_peering(call.world, network, name))


def _check_ranges(world: World, network: Resource, path: str, body: Json) -> None:
    taken = ranges_in(world, network, but=path)
    for wanted in _ranges_of(body):
        if not 4 <= wanted.prefixlen <= 29:
            raise invalid("resource.ipCidrRange", wanted, "The prefix length must be between 4 and 29.")
        if clash := next((other for other in taken if other.overlaps(wanted)), None):
            raise invalid("resource.ipCidrRange", wanted, f"It conflicts with the existing range {clash}.")
        taken.append(wanted)


@SUBNETWORKS.inserting()
def insert_subnetwork(call: Call) -> Json:
    path = SUBNETWORKS.new_path(call)
    network = referenced(call, call.body["network"], "networks", "resource.network", "networks.updatePolicy")
    _check_ranges(call.world, network, path, call.body)
    operation = SUBNETWORKS.create(call, path, _subnet_body(network, call.body), [network.path], {"SUBNETWORKS": 1})
    _furnish_subnet(call.world, network, call.world.at(path))
    return operation


@operating("subnetworks.patch", f"PATCH {SUBNETWORKS.one}", body=SUBNET_CHANGES | {"fingerprint": str})
def patch_subnetwork(call: Call) -> Json:
    subnet = SUBNETWORKS.settled(call, "update")
    if call.body.get("fingerprint") != subnet.body["fingerprint"]:
        raise stale("Supplied fingerprint does not match current subnetwork fingerprint.")
    network, body = call.world.at(path_of(subnet.body["network"])), merged(subnet.body, call.body)
    _check_ranges(call.world, network, subnet.path, body)
    subnet.body = without_empty(_subnet_body(network, body))
    return operate(call, subnet.path)


@operating(
    "subnetworks.setPrivateIpGoogleAccess",
    f"POST {SUBNETWORKS.one}/setPrivateIpGoogleAccess",
    body={"privateIpGoogleAccess!": bool},
)
def set_google_access(call: Call) -> Json:
    subnet = SUBNETWORKS.settled(call, "setPrivateIpGoogleAccess")
    subnet.body |= call.body | {"fingerprint": new_fingerprint()}
    return operate(call, subnet.path)


def _release_subnet(world: World, subnet: Resource) -> None:
    network = world.at(path_of(subnet.body["network"]))
    network.body["subnetworks"].remove(link(subnet.path))
    network.body = without_empty(network.body)


@ROUTES.inserting()
def insert_route(call: Call) -> Json:
    path = ROUTES.new_path(call)
    network = referenced(call, call.body["network"], "networks", "resource.network", "networks.updatePolicy")
    parse_range(call.body["destRange"], "resource.destRange")
    if ("nextHopGateway" in call.body) == ("nextHopIp" in call.body):
        raise unmodelled("a route without exactly one of nextHopGateway and nextHopIp")
    body = {"priority": 1000} | call.body | {"network": link(network.path)}
    return ROUTES.create(call, path, body, [network.path], {"ROUTES": 1})


@ROUTES.deleting()
def delete_route(call: Call) -> Json:
    route = ROUTES.settled(call, "delete")
    if "nextHopNetwork" in route.body:
        raise bad_request("The local route cannot be deleted.")
    return remove(call, route, lambda *_: None)


NETWORKS.serve_reads(has_aggregated=False)
SUBNETWORKS.serve_reads()
SUBNETWORKS.serve_delete(_release_subnet)
ROUTES.serve_reads(has_aggregated=False)
