"""Filestore and Managed Lustre, whose methods have one shape."""

import re
import zlib
from collections.abc import Iterable
from ipaddress import IPv4Network
from typing import NamedTuple

from . import filters, long_operations
from .compute.networks import add_peering, parse_range, ranges_in
from .errors import ApiError, Json, OperationError, bad_request, exists, not_found, precondition, unmodelled
from .long_operations import operating
from .methods import Call, method
from .paging import page
from .places import REGIONS, ZONES
from .records import FileSystem, Resource, timestamp
from .shapes import LABELS, Int64, check_labels, check_name, without_empty

ALL = "projects/{project}/locations/{location}/instances"
ONE = ALL + "/{name}"
TYPES = {"file": "google.cloud.filestore.v1.Instance", "lustre": "google.cloud.lustre.v1.Instance"}


class Tier(NamedTuple):
    least_gb: int
    regional: bool = False
    basic: bool = False


TIERS = {
    "STANDARD": Tier(1024, basic=True),
    "BASIC_HDD": Tier(1024, basic=True),
    "PREMIUM": Tier(2560, basic=True),
    "BASIC_SSD": Tier(2560, basic=True),
    "HIGH_SCALE_SSD": Tier(10240),
    "ZONAL": Tier(1024),
    "ENTERPRISE": Tier(1024, regional=True),
    "REGIONAL": Tier(1024, regional=True),
}
EXPORT = {
    "ipRanges": [str],
    "accessMode": "READ_ONLY|READ_WRITE",
    "squashMode": "NO_ROOT_SQUASH|ROOT_SQUASH",
    "anonUid": Int64,
    "anonGid": Int64,
}
FILESTORE = {
    "description": str,
    "labels": LABELS,
    "tier!": "|".join(TIERS),
    "protocol": "NFS_V3|NFS_V4_1",
    "kmsKeyName": str,
    "deletionProtectionEnabled": bool,
    "deletionProtectionReason": str,
    "fileShares!": [{"name!": str, "capacityGb!": Int64, "nfsExportOptions": [EXPORT]}],
    "networks!": [
        {
            "network!": str,
            "modes": ["MODE_IPV4"],
            "connectMode": "DIRECT_PEERING|PRIVATE_SERVICE_ACCESS",
            "reservedIpRange": str,
        }
    ],
}
LUSTRE = {
    "description": str,
    "labels": LABELS,
    "filesystem!": str,
    "capacityGib!": Int64,
    "network!": str,
    "perUnitStorageThroughput!": Int64,
    "gkeSupportEnabled": bool,
    "kmsKey": str,
}
CHANGEABLE = "description labels fileShares capacityGib deletionProtectionEnabled deletionProtectionReason".split()


def _location(call: Call) -> str:
    location = call.parts["location"]
    if location not in ZONES and location not in REGIONS:
        raise ApiError(403, "forbidden", f"Location {location} is not found or access is unauthorized.")
    return f"projects/{call.project.id}/locations/{location}"


def _found(call: Call, verb: str) -> FileSystem:
    service, path = call.method.service, f"{_location(call)}/instances/{call.parts['name']}"
    call.need(f"{service}.instances.{verb}", path)
    if (service, path) not in call.world.file_systems:
        raise not_found(path)
    return call.world.file_systems[service, path]


def _new_path(call: Call) -> str:
    service, name = call.method.service, call.query.get("instanceId", "")
    path = f"{_location(call)}/instances/{name}"
    call.need(f"{service}.instances.create", path)
    check_name(name, "instanceId")
    check_labels(call.body.get("labels", {}))
    if (service, path) in call.world.file_systems:
        raise exists(path)
    return path


def _network(call: Call, reference: str) -> Resource:
    path = reference if "/" in reference else f"projects/{call.project.id}/global/networks/{reference}"
    if not re.fullmatch(r"projects/[^/]+/global/networks/[^/]+", path):
        raise bad_request(f"The network must be a name or projects/PROJECT/global/networks/NAME, not {reference!r}.")
    call.world.project(path.split("/")[1])
    network = call.world.find(path)
    if not network or network.busy:
        raise bad_request(f"network '{reference}' does not exist.")
    return network


def _free_block(candidates: Iterable[IPv4Network], taken: list[IPv4Network]) -> IPv4Network:
    blocks = (block for candidate in candidates for block in candidate.subnets(new_prefix=max(29, candidate.prefixlen)))
    if not (free := next((block for block in blocks if not any(block.overlaps(other) for other in taken)), None)):
        raise OperationError("RESOURCE_EXHAUSTED", "The reserved IP range is exhausted, or overlaps another.")
    return free


def _block(call: Call, network: Resource, through_connection: bool, wanted: str | None = None) -> IPv4Network:
    world = call.world
    neighbours = [one for one in world.file_systems.values() if one.network == network.path]
    taken = [IPv4Network(one.address) for one in neighbours]
    if not through_connection:
        candidate = parse_range(wanted or "10.213.0.0/16", "reservedIpRange")
        return _free_block([candidate], taken + ranges_in(world, network))
    names = world.connections.get(network.path, {}).get("reservedPeeringRanges", [])
    found = (world.find(f"projects/{network.project}/global/addresses/{n}") for n in names if wanted in (None, n))
    if not (ranges := [IPv4Network((one.body["address"], one.body["prefixLength"])) for one in found if one]):
        message = f"The network '{network.name}' has no private service access connection with such a range."
        raise OperationError("FAILED_PRECONDITION", message)
    return _free_block(ranges, taken)


def _response(made: FileSystem) -> Json:
    return {"@type": f"type.googleapis.com/{TYPES[made.service]}", **made.body}


def _add(call: Call, path: str, network: Resource, address: str, export: str, connected: bool, ready: Json) -> Json:
    """`ready` is what shows only once it can be mounted."""
    body = without_empty(call.body) | {"name": path, "state": "CREATING", "createTime": timestamp(call.core.now())}
    service, birth = call.method.service, call.world.birth(call.origin)
    made = FileSystem(service, path, body, birth, call.origin, network.path, address, export, connected)
    call.world.file_systems[service, path] = made
    call.world.serve_shares_at(address)

    def finish() -> Json:
        made.body |= ready
        return _response(made)

    return long_operations.begin(call, "file-system", finish, path)


@method("file:instances.create", f"POST {ALL}", "instanceId", FILESTORE)
@operating
def create_filestore(call: Call) -> Json:
    path, body, tier = _new_path(call), call.body, TIERS[call.body["tier"]]
    if len(body["fileShares"]) != 1 or len(body["networks"]) != 1:
        raise bad_request("An instance has exactly one file share and one network.")
    share, config = body["fileShares"][0], body["networks"][0]
    if tier.regional != (call.parts["location"] in REGIONS):
        raise bad_request(f"The location of tier {body['tier']} must be a {'region' if tier.regional else 'zone'}.")
    if not re.fullmatch(r"[a-zA-Z]\w{0,15}" if tier.basic else r"[a-z][a-z0-9_]{0,62}", share["name"], re.ASCII):
        raise bad_request(f"The file share's name {share['name']!r} is not valid for tier {body['tier']}.")
    if int(share["capacityGb"]) < tier.least_gb:
        raise bad_request(f"The capacity of tier {body['tier']} must be at least {tier.least_gb} GiB.")
    if tier.basic and body.setdefault("protocol", "NFS_V3") != "NFS_V3":
        raise bad_request("The basic tiers speak NFS_V3 only.")
    network = _network(call, config["network"])
    connected = config.setdefault("connectMode", "DIRECT_PEERING") == "PRIVATE_SERVICE_ACCESS"
    block = _block(call, network, connected, config.get("reservedIpRange") or None)
    if not connected:
        add_peering(call.world, network, f"filestore-peer-{zlib.crc32(network.path.encode()):012}", call.origin)
    networks = [config | {"reservedIpRange": str(block), "ipAddresses": [str(block[2])]}]
    ready = {"state": "READY", "networks": networks}
    return _add(call, path, network, str(block[2]), f"/{share['name']}", connected, ready)


@method("lustre:instances.create", f"POST {ALL}", "instanceId requestId", LUSTRE)
@operating
def create_lustre(call: Call) -> Json:
    path, body = _new_path(call), call.body
    if call.parts["location"] not in ZONES:
        raise bad_request("The location must be a zone.")
    if not re.fullmatch(r"[A-Za-z0-9]{1,8}", body["filesystem"]):
        raise bad_request("filesystem must be 1 to 8 letters and digits.")
    if body["perUnitStorageThroughput"] not in ("125", "250", "500", "1000"):
        raise bad_request("perUnitStorageThroughput must be 125, 250, 500 or 1000.")
    if int(body["capacityGib"]) < 9000:
        raise bad_request("capacityGib must be at least 9000.")
    if "/" not in body["network"]:
        raise bad_request("network must be projects/PROJECT/global/networks/NAME.")
    network = _network(call, body["network"])
    address, export = str(_block(call, network, True)[3]), f"/{body['filesystem']}"
    return _add(
        call, path, network, address, export, True, {"state": "ACTIVE", "mountPoint": f"{address}@tcp:{export}"}
    )


def _get(call: Call) -> Json:
    return _found(call, "get").body


def _list(call: Call) -> Json:
    service, everywhere = call.method.service, call.parts["location"] == "-"
    project = f"projects/{call.project.id}"
    call.need(f"{service}.instances.list", project)
    prefix = f"{project}/" if everywhere else _location(call) + "/"
    lost = call.core.faults.unreachable(call.entry, ZONES if everywhere else [call.parts["location"]])
    if lost and not everywhere:
        raise ApiError(503, "backendError", f"{lost[0]} is unreachable.")
    wanted = filters.parse(call.query.get("filter", ""), ("name", "labels", "state", "description"))
    own = [one for one in call.world.file_systems.values() if one.service == service and one.path.startswith(prefix)]
    seen = [one for one in own if call.core.visible(one.birth) and one.path.split("/")[3] not in lost]
    found, token = page(call, {one.path: one.body for one in seen if wanted(one.body)}, "pageSize", 500)
    return without_empty({"instances": list(found.values()), "nextPageToken": token, "unreachable": lost})


def _settled(call: Call, verb: str) -> FileSystem:
    found = _found(call, verb)
    if found.body["state"] not in ("READY", "ACTIVE"):
        raise ApiError(409, "aborted", f"Another operation is in progress on '{found.path}'.")
    return found


def _capacity(body: Json) -> int:
    return int(body["fileShares"][0]["capacityGb"] if body.get("fileShares") else body.get("capacityGib", 0))


@operating
def _patch(call: Call) -> Json:
    found = _settled(call, "update")
    mask = re.sub(r"_(.)", lambda letter: letter[1].upper(), call.query.get("updateMask", "")).split(",")
    if not set(mask) <= set(CHANGEABLE):
        raise unmodelled(f"the updateMask {mask}; it must name some of {CHANGEABLE}")
    changes = {name: call.body.get(name) for name in mask}
    changed = without_empty(found.body | changes)
    check_labels(changed.get("labels", {}))
    if _capacity(changed) < _capacity(found.body):
        raise bad_request("The capacity cannot be reduced.")
    if [f"/{share['name']}" for share in changed.get("fileShares", [])] not in ([], [found.export]):
        raise bad_request("The file share cannot be renamed.")

    def finish() -> Json:
        found.body = without_empty(found.body | changes)
        return _response(found)

    return long_operations.begin(call, "operation", finish, found.path)


@operating
def _delete(call: Call) -> Json:
    """Filestore's own peering stays behind."""
    found = _settled(call, "delete")
    if found.body.get("deletionProtectionEnabled"):
        raise precondition(f"The instance '{found.path}' is protected from deletion.")
    found.body["state"] = "DELETING"

    def finish() -> Json:
        del call.world.file_systems[found.service, found.path]
        call.core.tell_backend("shares", lambda backend: backend.delete_volume(found.volume_id))
        return long_operations.EMPTY

    return long_operations.begin(call, "file-system", finish, found.path)


for _service, _shape, _once in (("file", FILESTORE, ""), ("lustre", LUSTRE, "requestId")):
    method(f"{_service}:instances.get", f"GET {ONE}")(_get)
    method(f"{_service}:instances.list", f"GET {ALL}", "filter pageSize pageToken")(_list)
    method(f"{_service}:instances.patch", f"PATCH {ONE}", f"updateMask {_once}", _shape)(_patch)
    method(f"{_service}:instances.delete", f"DELETE {ONE}", f"force {_once}")(_delete)
