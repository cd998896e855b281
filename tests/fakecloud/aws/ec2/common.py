"""What EC2's actions share: look-ups, permissions, tags on creation, client tokens, filters and paging."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ..call import Call, request_tags, resource_tags
from ..errors import ApiError
from ..markup import View
from ..policy import Context, like
from ..query import Ec2Service
from ..records import ACCOUNT, Image, Resource, Snapshot, Tags
from ..shapes import Params
from ..tagging import read_tags

SERVICE = Ec2Service("ec2", "2016-11-15", "http://ec2.amazonaws.com/doc/2016-11-15/")
TAG_SPECIFICATION = "TagSpecification[{ResourceType! Tag[{Key! Value}]}]"
FILTERED = "Filter[{Name! Value![]}]"
PAGED = f"{FILTERED} NextToken MaxResults#"

T = TypeVar("T")
R = TypeVar("R", bound=Resource)
# Each filter's name, with what it looks at.
Filters = dict[str, Callable[[T], str | list[str] | None]]


def invalid(message: str) -> ApiError:
    return ApiError("InvalidParameterValue", message)


def conflict(message: str) -> ApiError:
    return ApiError("InvalidParameterCombination", message)


def missing(name: str) -> ApiError:
    return ApiError("MissingParameter", f"The request must contain the parameter {name}")


def visible(call: Call, kind: type[R]) -> list[R]:
    return [resource for resource in call.region.table(kind).values() if call.world.core.visible(resource.birth)]


def find(call: Call, kind: type[R], resource_id: str) -> R:
    resource = call.region.table(kind).get(resource_id)
    if not resource or not call.world.core.visible(resource.birth):
        raise ApiError(kind.not_found, f"The {kind.kind} ID '{resource_id}' does not exist")
    return resource


def authorize(call: Call, action: str, resources: Iterable[Resource], context: Context | None = None) -> None:
    for resource in resources:
        account = "" if isinstance(resource, Image | Snapshot) else ACCOUNT
        arn = call.arn("ec2", f"{resource.kind}/{resource.id}", account)
        call.authorize(f"ec2:{action}", arn, {**resource_tags("ec2", resource.tags), **(context or {})})


def authorize_new(call: Call, action: str, kind: str, tags: Tags, context: Context | None = None) -> None:
    arn, keys = call.arn("ec2", f"{kind}/*"), {**request_tags(tags), **(context or {})}
    call.authorize(f"ec2:{action}", arn, keys)
    if tags:
        call.authorize("ec2:CreateTags", arn, {**keys, "ec2:CreateAction": action})


def end_dry_run(call: Call) -> None:
    if call.dry_run:
        raise ApiError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)


def permit(call: Call, *resources: Resource, context: Context | None = None) -> None:
    """Authorize the call on each resource. A dry run ends here."""
    authorize(call, call.action, resources, context)
    end_dry_run(call)


def permit_creation(call: Call, params: Params, kind: type[Resource], *used: Resource) -> Tags:
    """Like `permit`; gives the new resource's tags."""
    tags = tags_by_kind(params, kind.kind).get(kind.kind, {})
    authorize_new(call, call.action, kind.kind, tags)
    permit(call, *used)
    return tags


def tags_by_kind(params: Params, *kinds: str) -> dict[str, Tags]:
    found: dict[str, Tags] = {}
    for specification in params.get("TagSpecification", []):
        kind = specification["ResourceType"]
        if kind not in kinds:
            raise invalid(f"'{kind}' is not a valid taggable resource type for this operation.")
        if kind in found:
            raise invalid("The same resource type may not be specified more than once in tag specifications")
        if "Tag" not in specification:
            raise invalid("Tag specification must have at least one tag")
        found[kind] = read_tags("ec2", specification["Tag"])
    return found


def tag_set(tags: Tags) -> list[View] | None:
    return [{"key": key, "value": value} for key, value in tags.items()] or None


def once(call: Call, params: Params, make: Callable[[], T], scope: str = "") -> T:
    """Give a repeated ClientToken its first result again."""
    token = params.get("ClientToken")
    if not token or call.dry_run:
        return make()
    if len(token) > 64 or not token.isascii():
        raise invalid("A client token has at most 64 ASCII characters")
    key = (call.action, scope, token)
    if key not in call.region.by_token:
        call.region.by_token[key] = (params, make())
    result: T
    first, result = call.region.by_token[key]
    if first != params:
        raise ApiError("IdempotentParameterMismatch", "Arguments on this idempotent request are inconsistent")
    return result


def select(call: Call, params: Params, items: Iterable[T], filters: Filters[T]) -> list[T]:
    """Authorize a describe, and apply its filters."""
    call.authorize(f"ec2:{call.action}", "*")
    given = params.get("Filter", [])
    if len(given) > 50 or sum(len(one["Value"]) for one in given) > 200:
        raise ApiError("FilterLimitExceeded", "A call takes at most 50 filters and 200 filter values")
    found = list(items)
    for one in given:
        look, wanted = _looker(one["Name"], filters), set(one["Value"])
        if max(map(len, wanted)) > 255:
            raise ApiError("FilterLimitExceeded", "The maximum length for a filter value is 255 characters")
        patterns = [value for value in wanted if "*" in value or "?" in value]
        found = [item for item in found if _passes(look(item), wanted, patterns)]
    end_dry_run(call)
    return found


def _looker(name: str, filters: Filters[T]) -> Callable[[T], str | list[str] | None]:
    if name.startswith("tag:"):
        return lambda item: getattr(item, "tags", {}).get(name[4:])
    if name == "tag-key":
        return lambda item: list(getattr(item, "tags", {}))
    if name not in filters:
        raise invalid(f"The filter '{name}' is invalid (or fakecloud does not model it)")
    return filters[name]


def _passes(seen: str | list[str] | None, wanted: set[str], patterns: list[str]) -> bool:
    values = [seen] if isinstance(seen, str) else seen or []
    return any(value in wanted or any(like(value, pattern) for pattern in patterns) for value in values)


def paged(
    call: Call, params: Params, items: list[T], key: Callable[[T], str], least: int = 5, most: int = 1000
) -> tuple[list[T], str | None]:
    size = params.get("MaxResults")
    if size is not None and not least <= size <= most:
        raise invalid(f"MaxResults must be between {least} and {most}")
    return call.page(items, key, params.get("NextToken"), size)


def listing(
    call: Call, params: Params, kind: type[R], ids: str, filters: Filters[R], among: Iterable[R] | None = None
) -> tuple[list[R], str | None]:
    """A page of a describe. `ids` is the parameter that names resources, all of which must exist."""
    if ids not in params:
        found = select(call, params, visible(call, kind) if among is None else among, filters)
        return paged(call, params, found, lambda resource: resource.id)
    if "MaxResults" in params:
        raise conflict(f"The parameter {ids} cannot be used with the parameter MaxResults")
    return select(call, params, [find(call, kind, one) for one in dict.fromkeys(params[ids])], filters), None
