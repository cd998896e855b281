"""Compute's operations, in their three scopes, and the declaration of methods that reply with one."""

import os
import re
from collections.abc import Callable

from ...core import Core
from ..errors import Json, OperationError, invalid, not_found
from ..long_operations import raise_injected
from ..methods import Call, method
from ..records import Resource, compute_timestamp, link, new_number
from ..shapes import Shape
from ..world import World
from .listing import LIST, SCOPE_PATHS, listed, scope_of

FIELDS = "operationType operationGroupId targetLink targetId clientOperationId user insertTime endTime".split()
STATUS_TEXTS = {400: "BAD REQUEST", 403: "FORBIDDEN", 404: "NOT FOUND", 409: "CONFLICT", 503: "SERVICE UNAVAILABLE"}


def record(world: World, project: str, scope: str, kind: str, target: str, user: str) -> Json:
    """A running operation, which the caller must end."""
    now = world.core.now()
    name = f"operation-{int(now * 1000)}-{os.urandom(10).hex()}"
    path, began = f"projects/{project}/{scope}/operations/{name}", compute_timestamp(now)
    body = {"kind": "compute#operation", "id": new_number(), "name": name, "operationType": kind, "user": user}
    body |= {"targetLink": link(target), "status": "RUNNING", "insertTime": began, "startTime": began}
    operation: Json = {**body, "progress": 0, "selfLink": link(path)}
    if scope != "global":
        operation[scope.partition("s/")[0]] = link(f"projects/{project}/{scope}")
    if found := world.find(target) if target.count("/") > 3 else None:
        operation["targetId"] = found.body["id"]
    world.add(Resource(path, operation, world.birth("google"), "google"))
    return operation


def end(core: Core, operation: Json, *errors: OperationError) -> None:
    operation |= {"status": "DONE", "progress": 100, "endTime": compute_timestamp(core.now())}
    if errors:
        operation["error"] = {"errors": [error.as_json() for error in errors]}
        operation |= {"httpErrorStatusCode": errors[0].status, "httpErrorMessage": STATUS_TEXTS[errors[0].status]}


def open_operation(call: Call, target: str) -> Json:
    kind = call.method.action.partition(".")[2]
    return record(call.world, call.project.id, scope_of(call), kind, target, call.token.email)


def operate(call: Call, target: str, finish: Callable[[], None] = lambda: None) -> Json:
    """`finish` runs when the operation ends, and may raise OperationError."""
    operation = open_operation(call, target)

    def conclude() -> None:
        try:
            finish()
        except OperationError as error:
            end(call.core, operation, error)
        else:
            end(call.core, operation)

    call.later(operation["name"], "operation", conclude)
    return operation


def operating(
    name: str, route: str, parameters: str = "requestId", body: Shape | None = None
) -> Callable[[Callable[[Call], Json]], Callable[[Call], Json]]:
    """Like `method`. A repeated requestId gives the first operation, whatever became of it and whatever is asked."""

    def declare(run: Callable[[Call], Json]) -> Callable[[Call], Json]:
        def outer(call: Call) -> Json:
            request_id = call.query.get("requestId")
            key = (call.project.id, name, scope_of(call), call.parts.get("name", ""), request_id or "")
            if request_id is not None:
                if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", request_id.lower()):
                    raise invalid("requestId", request_id, "Must be a UUID.")
                if not request_id.strip("0-"):
                    raise invalid("requestId", request_id, "The zero UUID is not supported.")
            if key in call.world.by_request_id:
                return call.world.by_request_id[key]
            try:
                raise_injected(call, "INTERNAL_ERROR")
                operation = run(call)
            except OperationError as error:
                operation = _failing(call, error)
            if request_id:
                operation["clientOperationId"] = request_id
                call.world.by_request_id[key] = operation
            return operation

        method(f"compute:{name}", route, parameters, body)(outer)
        return run

    return declare


def _failing(call: Call, error: OperationError) -> Json:
    def fail() -> None:
        raise error

    target = f"projects/{call.project.id}"
    if name := call.parts.get("name") or call.body.get("name"):
        collection = call.method.path.partition("/{name}")[0].rpartition("/")[2]
        target += f"/{scope_of(call)}/{collection}/{name}"
    return operate(call, target, fail)


def _permission(call: Call, verb: str) -> str:
    return f"compute.{call.method.action.partition('.')[0]}.{verb}"


def _get(call: Call) -> Json:
    path = f"projects/{call.project.id}/{scope_of(call)}/operations/{call.parts['name']}"
    call.need(_permission(call, "get"), path)
    if not (found := call.world.find(path)):
        raise not_found(path)
    return found.body


def _wait(call: Call) -> Json:
    operation = _get(call)
    call.core.wait_until(lambda: "endTime" in operation, call.core.settings.wait_seconds)
    return operation


def _list(call: Call) -> Json:
    project, scope = call.project.id, scope_of(call)
    call.need(_permission(call, "list"), f"projects/{project}")
    prefix = f"projects/{project}/{scope}/"
    bodies = [one.body for path, one in call.world.table(project, "operations").items() if path.startswith(prefix)]
    return listed(call, "operation", bodies, FIELDS)


for _kind, _scope in SCOPE_PATHS.items():
    _all = f"projects/{{project}}/{_scope}/operations"
    method(f"compute:{_kind}Operations.get", f"GET {_all}/{{name}}")(_get)
    method(f"compute:{_kind}Operations.wait", f"POST {_all}/{{name}}/wait")(_wait)
    method(f"compute:{_kind}Operations.list", f"GET {_all}", LIST)(_list)
