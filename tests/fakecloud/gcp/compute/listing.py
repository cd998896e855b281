"""Lists and aggregated lists of any collection."""

from collections.abc import Callable, Collection

from .. import filters
from ..errors import ApiError, Json, invalid, unmodelled
from ..methods import Call
from ..paging import page
from ..places import REGIONS, ZONES
from ..records import last_part, link
from ..shapes import without_empty

LIST = "filter maxResults pageToken orderBy returnPartialSuccess"
AGGREGATED_LIST = f"{LIST} includeAllScopes"
COMMON_FIELDS = ("name", "id", "description", "creationTimestamp", "selfLink", "status", "zone", "region")
SCOPES = {
    "global": ["global"],
    "region": [f"regions/{region}" for region in REGIONS],
    "zone": [f"zones/{zone}" for zone in ZONES],
}
SCOPE_PATHS = {"global": "global", "region": "regions/{region}", "zone": "zones/{zone}"}


def scope_of(call: Call) -> str:
    for kind, known in (("zone", ZONES), ("region", REGIONS)):
        if kind in call.parts:
            if call.parts[kind] not in known:
                raise invalid(kind, call.parts[kind], f"Unknown {kind}.")
            return f"{kind}s/{call.parts[kind]}"
    return "global"


def _filter(call: Call, fields: Collection[str]) -> filters.Test:
    if call.query.get("orderBy", "name") != "name":
        raise unmodelled("any order but by name")
    return filters.parse(call.query.get("filter", ""), {*COMMON_FIELDS, *fields})


def _envelope(call: Call, kind: str, token: str | None) -> Json:
    path = call.request.path.split("/", 3)[3]
    return without_empty({"kind": kind, "id": path, "selfLink": link(path), "nextPageToken": token})


def _unavailable(zone: str) -> ApiError:
    return ApiError(503, "backendError", f"The service is currently unavailable in zone '{zone}'.")


def listed(call: Call, kind: str, bodies: list[Json], fields: Collection[str] = ()) -> Json:
    if "zone" in call.parts and call.core.faults.unreachable(call.entry, [call.parts["zone"]]):
        raise _unavailable(call.parts["zone"])
    wanted = _filter(call, fields)
    found, token = page(call, {body["name"]: body for body in bodies if wanted(body)}, "maxResults", 500)
    return _envelope(call, f"compute#{kind}List", token) | without_empty({"items": list(found.values())})


def aggregated(
    call: Call, kind: str, scopes: list[str], bodies_in: Callable[[str], list[Json]], fields: Collection[str] = ()
) -> Json:
    zones = [last_part(scope) for scope in scopes if scope.startswith("zones/")]
    lost = [f"zones/{zone}" for zone in call.core.faults.unreachable(call.entry, zones)]
    if lost and not call.flag("returnPartialSuccess"):
        raise _unavailable(last_part(lost[0]))
    wanted, collection = _filter(call, fields), last_part(call.request.path)
    reached = [scope for scope in scopes if scope not in lost]
    items = {f"{scope} {body['name']}": body for scope in reached for body in bodies_in(scope) if wanted(body)}
    found, token = page(call, items, "maxResults", 500)
    by_scope: Json = {}
    for key, body in found.items():
        by_scope.setdefault(key.split()[0], {collection: []})[collection].append(body)
    for scope in scopes:
        if scope not in by_scope:
            code, says = (
                ("UNREACHABLE", "is unreachable") if scope in lost else ("NO_RESULTS_ON_PAGE", "has no results")
            )
            by_scope[scope] = {"warning": {"code": code, "message": f"The scope '{scope}' {says} on this page."}}
    return _envelope(call, f"compute#{kind}AggregatedList", token) | without_empty(
        {"items": by_scope, "unreachables": lost}
    )
