"""Routers and their NATs."""

from ..errors import Json, bad_request, invalid
from ..methods import Call
from ..records import Resource, Vm, link, new_number, path_of, region_of
from ..shapes import check_name, merged, without_empty
from ..world import World
from . import addresses
from .collection import Collection, referenced
from .operations import operate, operating

NAT = {
    "name!": str,
    "type": "PUBLIC",
    "endpointTypes": ["ENDPOINT_TYPE_VM"],
    "natIpAllocateOption!": "AUTO_ONLY|MANUAL_ONLY",
    "natIps": [str],
    "sourceSubnetworkIpRangesToNat!": "ALL_SUBNETWORKS_ALL_IP_RANGES|ALL_SUBNETWORKS_ALL_PRIMARY_IP_RANGES"
    "|LIST_OF_SUBNETWORKS",
    "subnetworks": [{"name!": str, "sourceIpRangesToNat": ["ALL_IP_RANGES|PRIMARY_IP_RANGE"]}],
    "minPortsPerVm": int,
    "maxPortsPerVm": int,
    "enableDynamicPortAllocation": bool,
    "enableEndpointIndependentMapping": bool,
    "logConfig": {"enable": bool, "filter": "ALL|ERRORS_ONLY|TRANSLATIONS_ONLY"},
}
ROUTERS = Collection("routers", "router", "region", {"name!": str, "description": str, "network!": str, "nats": [NAT]})


def _nats_in(world: World, network: str, region: str, but: str = "") -> list[Json]:
    routers = [one for one in world.users(network, "routers") if one.location == region and one.path != but]
    return [nat for router in routers for nat in router.body.get("nats", [])]


def _subnets_of(nat: Json) -> set[str] | None:
    """None is all of them."""
    listed = nat["sourceSubnetworkIpRangesToNat"] == "LIST_OF_SUBNETWORKS"
    return {subnet["name"] for subnet in nat.get("subnetworks", [])} if listed else None


def reaches_google(world: World, vm: Vm) -> bool:
    """Through an external address, Private Google Access or a NAT."""
    subnet = vm.interface["subnetwork"]
    if vm.external_address or world.at(path_of(subnet)).body["privateIpGoogleAccess"]:
        return True
    nats = _nats_in(world, path_of(vm.interface["network"]), region_of(vm.location))
    return any(subnet in (_subnets_of(nat) or {subnet}) for nat in nats)


def _check_nats(call: Call, path: str, network: str, nats: list[Json]) -> list[str]:
    """Completes their links, and gives what they use."""
    others, uses = _nats_in(call.world, network, call.parts["region"], but=path), [network]
    for nat in nats:
        check_name(nat["name"], "resource.nats.name")
        if (nat["natIpAllocateOption"] == "MANUAL_ONLY") != bool(nat.get("natIps")):
            raise bad_request("natIps must be given with MANUAL_ONLY, and only then.")
        if (_subnets_of(nat) is None) == bool(nat.get("subnetworks")):
            raise bad_request("subnetworks must be given with LIST_OF_SUBNETWORKS, and only then.")
        for index, reference in enumerate(nat.get("natIps", [])):
            address = referenced(call, reference, "addresses", "resource.nats.natIps", "addresses.use")
            is_taken = address.path in uses or any(user.path != path for user in call.world.users(address.path))
            if is_taken or address.body["addressType"] != "EXTERNAL" or address.location != call.parts["region"]:
                raise invalid("resource.nats.natIps", reference, "It must be a free external address of this region.")
            nat["natIps"][index] = link(address.path)
            uses.append(address.path)
        for entry in nat.get("subnetworks", []):
            subnet = referenced(call, entry["name"], "subnetworks", "resource.nats.subnetworks.name")
            if (subnet.body["network"], subnet.location) != (link(network), call.parts["region"]):
                raise invalid("resource.nats.subnetworks", entry["name"], "It is not in this network and region.")
            entry["name"] = link(subnet.path)
            uses.append(subnet.path)
        for other in others:
            own, theirs = _subnets_of(nat), _subnets_of(other)
            if own is None or theirs is None or own & theirs:
                raise bad_request(f"The NAT '{other['name']}' already serves a subnetwork of '{nat['name']}'.")
        others.append(nat)
    return uses


def _set_automatic_address(world: World, router: Resource, wanted: bool) -> None:
    held = world.users(router.path, "addresses")
    if held and not wanted:
        addresses.release(world, held[0])
        world.remove(held[0])
    elif wanted and not held:
        path = f"projects/{router.project}/{router.scope}/addresses/nat-auto-ip-{new_number()}"
        body = {"address": world.external_addresses.take(), "addressType": "EXTERNAL", "purpose": "NAT_AUTO"}
        held_by = {"status": "IN_USE", "users": [link(router.path)]}
        addresses.ADDRESSES.add(world, path, addresses.FRESH | body | held_by, "google", [router.path])


def _follow(world: World, router: Resource, uses: list[str], nats: list[Json]) -> None:
    before = router.uses
    world.set_uses(router, uses)
    addresses.show_users(world, before | router.uses)
    _set_automatic_address(world, router, any(nat["natIpAllocateOption"] == "AUTO_ONLY" for nat in nats))


@ROUTERS.inserting()
def insert(call: Call) -> Json:
    path, nats = ROUTERS.new_path(call), call.body.get("nats", [])
    network = referenced(call, call.body["network"], "networks", "resource.network", "networks.updatePolicy")
    uses = _check_nats(call, path, network.path, nats)
    operation = ROUTERS.create(call, path, call.body | {"network": link(network.path)}, charges={"ROUTERS": 1})
    _follow(call.world, call.world.at(path), uses, nats)
    return operation


@operating("routers.patch", f"PATCH {ROUTERS.one}", body=ROUTERS.shape)
def patch(call: Call) -> Json:
    router = ROUTERS.settled(call, "update")
    body = merged(router.body, call.body)
    network = referenced(call, body.get("network", ""), "networks", "resource.network")
    if (body.get("name"), link(network.path)) != (router.name, router.body["network"]):
        raise bad_request("A router's name and network cannot be changed.")
    uses = _check_nats(call, router.path, network.path, body.get("nats", []))
    router.body = without_empty(body | {"network": link(network.path)})
    _follow(call.world, router, uses, body.get("nats", []))
    return operate(call, router.path)


ROUTERS.serve_reads()
ROUTERS.serve_delete(lambda world, router: _follow(world, router, [], []))
