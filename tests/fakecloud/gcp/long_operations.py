"""The operations of the younger APIs: `done`, then `response` or `error`, and no `wait`."""

import os
from collections.abc import Callable
from functools import wraps

from .errors import Json, OperationError, not_found
from .methods import Call, method
from .records import timestamp

CODES = {"INVALID_ARGUMENT": 3, "NOT_FOUND": 5, "RESOURCE_EXHAUSTED": 8, "FAILED_PRECONDITION": 9, "INTERNAL": 13}
EMPTY = {"@type": "type.googleapis.com/google.protobuf.Empty"}
METADATA_TYPES = {"file": "google.cloud.common.OperationMetadata", "lustre": "google.cloud.lustre.v1.OperationMetadata"}


def begin(call: Call, state: str, finish: Callable[[], Json], target: str = "") -> Json:
    """`finish` gives the response, or raises OperationError."""
    service, name = call.method.service, f"operations/operation-{os.urandom(12).hex()}"
    operation: Json = {"name": name}
    if service in METADATA_TYPES:
        operation["name"] = f"projects/{call.project.id}/locations/{call.parts['location']}/{name}"
        operation["done"] = False  # the other services leave it out until it is true
        operation["metadata"] = {
            "@type": f"type.googleapis.com/{METADATA_TYPES[service]}",
            "createTime": timestamp(call.core.now()),
            "target": target,
            "verb": call.method.action.partition(".")[2].replace("patch", "update"),
            "apiVersion": "v1",
        }
    call.world.long_operations[service, operation["name"]] = operation

    def end() -> None:
        try:
            operation["response"] = finish()
        except OperationError as error:
            operation["error"] = {"code": CODES.get(error.code, CODES["INTERNAL"]), "message": error.message}
        operation["done"] = True

    call.later(operation["name"], state, end)
    return operation


def operating(run: Callable[[Call], Json]) -> Callable[[Call], Json]:
    """For a method that replies with an operation: requestId, and errors that belong inside the operation."""

    @wraps(run)
    def outer(call: Call) -> Json:
        key = (call.method.verb, call.request.path, call.query.get("requestId", ""))
        if key in call.world.by_request_id:
            return call.world.by_request_id[key]
        try:
            raise_injected(call, "INTERNAL")
            operation = run(call)
        except OperationError as error:
            operation = _failing(call, error)
        if key[-1]:
            call.world.by_request_id[key] = operation
        return operation

    return outer


def raise_injected(call: Call, usual_code: str) -> None:
    if call.origin == "api" and (fault := call.core.faults.strike(call.entry, "failed_operation")):
        call.entry.fault = call.entry.fault or fault.kind
        raise OperationError(fault.code or usual_code, fault.message or "fakecloud injected this fault")


def _failing(call: Call, error: OperationError) -> Json:
    def fail() -> Json:
        raise error

    return begin(call, "operation", fail)


def _get(call: Call) -> Json:
    service, name = call.method.service, f"operations/{call.parts['name']}"
    if "project" in call.parts:
        name = f"projects/{call.project.id}/locations/{call.parts['location']}/{name}"
        call.need(f"{service}.operations.get", name)
    if (service, name) not in call.world.long_operations:
        raise not_found(name)
    return call.world.long_operations[service, name]


for _service in METADATA_TYPES:
    method(f"{_service}:operations.get", "GET projects/{project}/locations/{location}/operations/{name}")(_get)
for _service in ("servicenetworking", "serviceusage"):
    method(f"{_service}:operations.get", "GET operations/{name}")(_get)
