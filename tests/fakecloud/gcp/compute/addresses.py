"""Reserved addresses: internal, external, and the global ranges of private service access."""

from ipaddress import IPv4Address, IPv4Network

from ..errors import ApiError, Json, OperationError, bad_request, invalid, unmodelled
from ..methods import Call
from ..pools import Addresses
from ..records import Resource, link, path_of
from ..shapes import LABELS, without_empty
from ..world import World
from . import quotas
from .collection import Collection, blocker_of, in_use, labelled, referenced, remove
from .networks import parse_range, ranges_in

COMMON = {"name!": str, "description": str, "address": str, "addressType": "INTERNAL|EXTERNAL", "labels": LABELS}
ADDRESSES = Collection(
    "addresses",
    "address",
    "region",
    COMMON | {"subnetwork": str, "purpose": "GCE_ENDPOINT", "networkTier": "PREMIUM|STANDARD"},
)
GLOBAL_ADDRESSES = Collection(
    "globalAddresses",
    "address",
    "global",
    COMMON | {"network!": str, "purpose!": "VPC_PEERING", "prefixLength!": int, "ipVersion": "IPV4"},
    in_paths="addresses",
)
# Labels in an insert are dropped, as they are documented to be settable only by setLabels.
FRESH = {"status": "RESERVED", **labelled({})}


def parse_address(text: str) -> str:
    try:
        return str(IPv4Address(text))
    except ValueError:
        raise invalid("address", text, "Must be an IPv4 address.") from None


def pool_of(world: World, body: Json) -> Addresses:
    return world.subnet_addresses[path_of(body["subnetwork"])] if "subnetwork" in body else world.external_addresses


def reserved_at(world: World, project: str, address: str, subnet: str | None) -> Resource | None:
    wanted = (address, link(subnet) if subnet else None)
    addresses = world.table(project, "addresses").values()
    return next((one for one in addresses if (one.body["address"], one.body.get("subnetwork")) == wanted), None)


def show_users(world: World, paths: set[str]) -> None:
    """Brings the addresses and disks among these up to date with who uses them."""
    for resource in filter(None, map(world.find, paths)):
        if resource.collection in ("addresses", "disks"):
            users = [link(user.path) for user in world.users(resource.path)]
            status = {"status": "IN_USE" if users else "RESERVED"} if resource.collection == "addresses" else {}
            resource.body = without_empty(resource.body | {"users": users} | status)


@ADDRESSES.inserting()
def insert(call: Call) -> Json:
    body = {"addressType": "EXTERNAL", "networkTier": "PREMIUM"} | call.body | FRESH
    internal, uses = body["addressType"] == "INTERNAL", []
    path = ADDRESSES.new_path(call, "createInternal" if internal else "create")
    if internal != ("subnetwork" in body):
        raise bad_request("An internal address needs a subnetwork, and an external one takes none.")
    if internal:
        subnet = referenced(call, body["subnetwork"], "subnetworks", "resource.subnetwork", "subnetworks.use")
        if subnet.location != call.parts["region"]:
            raise invalid("resource.subnetwork", body["subnetwork"], "It must be in the address's region.")
        body |= {"subnetwork": link(subnet.path), "purpose": "GCE_ENDPOINT"}
        uses = [subnet.path]
    pool, wanted = pool_of(call.world, body), body.get("address")
    if wanted and not pool.is_free(parse_address(wanted)):
        raise invalid("resource.address", wanted, "The address is outside the range, or is already being used.")
    if not pool.free():
        raise OperationError("IP_SPACE_EXHAUSTED", f"IP space of '{body.get('subnetwork')}' is exhausted.")
    charges: dict[str, float] = {"INTERNAL_ADDRESSES" if internal else "STATIC_ADDRESSES": 1}
    quotas.check(call.world, path, charges)
    return ADDRESSES.create(call, path, body | {"address": pool.take(wanted)}, uses, charges)


@GLOBAL_ADDRESSES.inserting()
def insert_range(call: Call) -> Json:
    path, length = GLOBAL_ADDRESSES.new_path(call, "createInternal"), call.body["prefixLength"]
    if call.body.get("addressType") != "INTERNAL":
        raise unmodelled("a global address that is not INTERNAL")
    if not 8 <= length <= 29:
        raise invalid("resource.prefixLength", length, "Must be between 8 and 29.")
    network = referenced(call, call.body["network"], "networks", "resource.network", "networks.use")
    taken = ranges_in(call.world, network)
    if "address" in call.body:
        candidates = iter([parse_range(f"{call.body['address']}/{length}", "resource.address")])
    else:
        candidates = IPv4Network("10.96.0.0/11" if length >= 11 else "10.0.0.0/8").subnets(new_prefix=length)
    if not (free := next((one for one in candidates if not any(map(one.overlaps, taken))), None)):
        raise invalid("resource.address", call.body.get("address", ""), "The range overlaps another in the network.")
    body = call.body | FRESH | {"address": str(free[0]), "network": link(network.path)}
    return GLOBAL_ADDRESSES.create(call, path, body, [network.path])


@GLOBAL_ADDRESSES.deleting()
def delete_range(call: Call) -> Json:
    address = GLOBAL_ADDRESSES.settled(call, "deleteInternal")
    network = path_of(address.body["network"])
    if address.name in call.world.connections.get(network, {}).get("reservedPeeringRanges", []):
        message = in_use("address", address.path, f"{network}/peerings/servicenetworking-googleapis-com")
        raise ApiError(400, "resourceInUseByAnotherResource", message)
    return remove(call, address, lambda *_: None)


def release(world: World, address: Resource) -> None:
    pool_of(world, address.body).give_back(address.body["address"])


@ADDRESSES.deleting()
def delete(call: Call) -> Json:
    known = call.world.find(ADDRESSES.path(call, call.parts["name"]))
    address = ADDRESSES.settled(call, "deleteInternal" if known and "subnetwork" in known.body else "delete")
    automatic = address.body.get("purpose") == "NAT_AUTO"
    if blocker := path_of(address.body["users"][0]) if automatic else blocker_of(call.world, address):
        raise ApiError(400, "resourceInUseByAnotherResource", in_use("address", address.path, blocker))
    return remove(call, address, release)


ADDRESSES.serve_reads()
ADDRESSES.serve_set_labels()
GLOBAL_ADDRESSES.serve_reads(has_aggregated=False)
GLOBAL_ADDRESSES.serve_set_labels(parameters="")
