"""The way of every call to Google: authentication, scopes, enabled APIs, then the method."""

import json
import time
import traceback

from ..calls import Entry
from ..faults import Fault
from ..httpd import Reply, Request
from ..passage import Passage, Withheld
from . import accounts, billing, compute, fields, file_systems, methods, oauth, peering, projects, secrets, storage
from .compute.routers import reaches_google
from .errors import OLD_APIS, ApiError, Json, unmodelled
from .methods import Call, Method
from .records import CLOUD_PLATFORM, LINK_ROOT, Token, region_of
from .world import World

# Importing a service declares its methods.
SERVICES = (accounts, billing, compute, file_systems, peering, projects, secrets, storage)
BETA_ONLY = ("maxDistance", "maintenanceInterval")
INPUT_ONLY = ("params",)
STATUSES = {
    "accessNotConfigured": 403,
    "aborted": 409,
    "alreadyExists": 409,
    "authError": 401,
    "backendError": 503,
    "conditionNotMet": 412,
    "conflict": 409,
    "forbidden": 403,
    "insufficientCapacity": 503,
    "internalError": 500,
    "notFound": 404,
    "quotaExceeded": 403,
    "rateLimitExceeded": 403,
}


def concerns(request: Request) -> bool:
    """An S3 bucket may have the name of one of Google's services."""
    is_ours = request.path == oauth.ROUTE or methods.service_of(request.path) is not None
    return is_ours and not request.headers.get("authorization", "").startswith("AWS4")


def handle(world: World, request: Request) -> Reply | None:
    service = methods.service_of(request.path) or "oauth2"
    method, parts = (service != "oauth2" and methods.route(request)) or (None, {})
    action = method.action if method else "token" if service == "oauth2" else ""
    region = region_of(parts["zone"]) if "zone" in parts else parts.get("region", "")
    entry = Entry(service, action, region, bool(method and method.mutates), time.time(), cloud="gcp")
    passage = Passage(world.core, entry, request)
    try:
        with world.core:
            token = None if service == "oauth2" else authenticate(world, request)
            entry.caller = token.caller if token else ""
            vm = world.vm_at.get(request.source)
            reachable = not vm or (world.core.settings.instances_reach(service) and reaches_google(world, vm))
            with passage.acting(reachable, bool(request.query.get("pageToken"))) as fault:
                if fault:
                    raise _injected(fault, service)
                if not token:
                    reply = _as_reply(200, oauth.answer(world, request))
                elif method:
                    reply = _run(Call(world, method, parts, request, entry, token))
                else:
                    raise unmodelled(f"{request.method} {request.path}")
    except Withheld:
        return passage.leave(None)
    except Exception as problem:  # the fake's own defects must reach the test that met them
        error = _as_refusal(problem)
        entry.error = error.reason
        plain = {"error": error.reason, "error_description": error.message}
        reply = _as_reply(error.status, plain if service == "oauth2" else error.as_json(service))
    return passage.leave(reply)


def authenticate(world: World, request: Request) -> Token:
    scheme, _, text = request.headers.get("authorization", "").partition(" ")
    if scheme != "Bearer":
        message = "Request is missing required authentication credential."
        raise ApiError(401, "required", message, "CREDENTIALS_MISSING")
    if not (token := oauth.live_token(world, text)):
        detail = "ACCESS_TOKEN_EXPIRED" if text in world.tokens else "ACCESS_TOKEN_TYPE_UNSUPPORTED"
        raise ApiError(401, "authError", "Request had invalid authentication credentials.", detail)
    return token


def _run(call: Call) -> Reply:
    if not _scopes_for(call.method) & set(call.token.scopes):
        message = "Request had insufficient authentication scopes."
        raise ApiError(403, "insufficientPermissions", message, "ACCESS_TOKEN_SCOPE_INSUFFICIENT")
    projects.check_enabled(call)
    selection = fields.parse(call.query["fields"]) if "fields" in call.query else {}
    result = call.method.run(call)
    if isinstance(result, Reply):
        return result
    text = json.dumps(fields.select(result, selection))
    hidden = INPUT_ONLY + (() if call.beta else BETA_ONLY) if call.method.service == "compute" else ()
    if any(f'"{name}":' in text for name in hidden):
        text = json.dumps(json.loads(text, object_hook=lambda members: _without(members, hidden)))
    if call.beta:
        text = text.replace(LINK_ROOT, LINK_ROOT.replace("/v1/", "/beta/"))
    return Reply(200, text.encode(), {"Content-Type": "application/json; charset=UTF-8"})


def _without(members: Json, hidden: tuple[str, ...]) -> Json:
    return {name: value for name, value in members.items() if name not in hidden}


def _scopes_for(method: Method) -> set[str]:
    names = []
    if method.service == "compute":
        names = ["compute"] + ["compute.readonly"] * (not method.mutates)
    elif method.service == "storage":
        names = ["devstorage.full_control"]
        if not method.action.endswith(("IamPolicy", "patch")):
            names += ["devstorage.read_write"] + ["devstorage.read_only"] * (not method.mutates)
    return {CLOUD_PLATFORM, *(f"https://www.googleapis.com/auth/{name}" for name in names)}


def _as_reply(status: int, document: Json) -> Reply:
    return Reply(status, json.dumps(document).encode(), {"Content-Type": "application/json; charset=UTF-8"})


def _injected(fault: Fault, service: str) -> ApiError:
    reason = fault.code or ("rateLimitExceeded" if fault.kind == "throttle" else "backendError")
    status = 429 if reason == "rateLimitExceeded" and service != "compute" else STATUSES.get(reason, 400)
    detail = "RATE_LIMIT_EXCEEDED" if reason == "rateLimitExceeded" and service not in OLD_APIS else None
    return ApiError(fault.status or status, reason, fault.message or "fakecloud injected this fault", detail)


def _as_refusal(problem: Exception) -> ApiError:
    if isinstance(problem, ApiError):
        return problem
    traceback.print_exception(problem)
    return ApiError(400, "FakecloudDefect", f"FakecloudDefect: {problem!r}")  # a client would quietly retry a 500
