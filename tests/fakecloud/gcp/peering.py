"""Service Networking: the connection of private service access."""

import re

from . import long_operations
from .compute.networks import add_peering, drop_peering
from .errors import Json, OperationError, bad_request, not_found
from .methods import Call, method
from .records import Resource, link
from .shapes import without_empty

PEERING = "servicenetworking-googleapis-com"
ALL = "services/{service}/connections"
CONNECTION = {"network!": str, "reservedPeeringRanges!": [str]}


def _network(call: Call, reference: str, permission: str) -> Resource:
    if call.parts["service"] not in ("servicenetworking.googleapis.com", *["-"] * (call.method.verb == "GET")):
        raise not_found(f"services/{call.parts['service']}")
    if not (found := re.fullmatch(r"projects/([0-9]+)/(global/networks/[^/]+)", reference)):
        raise bad_request(f"The network must be projects/PROJECT_NUMBER/global/networks/NAME, not {reference!r}.")
    path = f"projects/{call.world.project(found[1]).id}/{found[2]}"
    call.need(f"servicenetworking.services.{permission}", path)
    network = call.world.find(path)
    if not network or network.busy:
        raise bad_request(f"The resource '{path}' was not found")
    return network


def _connect(call: Call, network: Resource) -> Json:
    ranges = call.body.get("reservedPeeringRanges", [])
    for name in ranges:
        address = call.world.find(f"projects/{network.project}/global/addresses/{name}")
        if not address or address.busy or address.body["network"] != link(network.path):
            raise OperationError("FAILED_PRECONDITION", f"Allocated IP range '{name}' not found in network.")
    names = {"peering": PEERING, "service": "services/servicenetworking.googleapis.com"}

    def finish() -> Json:
        if call.world.find(network.path) is not network:
            raise OperationError("NOT_FOUND", f"The resource '{network.path}' was not found")
        connection = call.world.connections[network.path] = call.body | names
        add_peering(call.world, network, PEERING, call.origin)
        return {"@type": "type.googleapis.com/google.cloud.servicenetworking.v1.Connection", **connection}

    return long_operations.begin(call, "peering", finish)


def _drops_ranges(call: Call, network: Resource) -> bool:
    held = call.world.connections.get(network.path, {}).get("reservedPeeringRanges", [])
    return not set(held) <= set(call.body.get("reservedPeeringRanges", []))


@method("servicenetworking:connections.list", f"GET {ALL}", "network")
def list_all(call: Call) -> Json:
    connection = call.world.connections.get(_network(call, call.query.get("network", ""), "get").path)
    return without_empty({"connections": [connection] if connection else []})


@method("servicenetworking:connections.create", f"POST {ALL}", body=CONNECTION)
@long_operations.operating
def create(call: Call) -> Json:
    network = _network(call, call.body["network"], "addPeering")
    if _drops_ranges(call, network):
        message = "Cannot modify allocated ranges in CreateConnection. Please use UpdateConnection."
        raise OperationError("FAILED_PRECONDITION", message)
    return _connect(call, network)


@method("servicenetworking:connections.patch", f"PATCH {ALL}/{{name}}", "force updateMask", CONNECTION)
@long_operations.operating
def patch(call: Call) -> Json:
    network = _network(call, call.body.get("network", ""), "addPeering")
    if call.parts["name"] not in (PEERING, "-") or network.path not in call.world.connections:
        raise not_found(call.parts["name"])
    if _drops_ranges(call, network) and not call.flag("force"):
        raise OperationError("FAILED_PRECONDITION", "Cannot remove allocated ranges without force.")
    return _connect(call, network)


@method("servicenetworking:connections.deleteConnection", f"POST {ALL}/{{name}}", body={"consumerNetwork!": str})
@long_operations.operating
def delete(call: Call) -> Json:
    world, network = call.world, _network(call, call.body["consumerNetwork"], "deleteConnection")
    if call.parts["name"] != PEERING or network.path not in world.connections:
        raise not_found(call.parts["name"])
    if any(one.network == network.path and one.through_connection for one in world.file_systems.values()):
        message = "Failed to delete connection; Producer services are still using this connection."
        raise OperationError("FAILED_PRECONDITION", message)

    def finish() -> Json:
        drop_peering(world, network, PEERING)
        return long_operations.EMPTY

    return long_operations.begin(call, "peering", finish)
