"""IAM policies: how they are read, replaced and evaluated, whatever they are attached to."""

import hashlib
import json
import re

from ..settings import matches_any
from . import conditions, roles
from .errors import ApiError, Json, bad_request, unmodelled
from .records import Grant, Origin, Policy, Token, new_fingerprint
from .shapes import without_empty
from .world import World

CONDITION = {"title!": str, "description": str, "expression!": str}
POLICY = {"version": int, "etag": str, "bindings": [{"role!": str, "members": [str], "condition": CONDITION}]}
CONVENIENCE = {"projectOwner": "roles/owner", "projectEditor": "roles/editor", "projectViewer": "roles/viewer"}
MEMBER = r"(user|group|serviceAccount):[^@\s]+@[^@\s]+|domain:\S+|all(Authenticated)?Users"


def permits(world: World, token: Token, permission: str, attached: list[Policy], attributes: dict[str, str]) -> bool:
    if token.account is None:
        return not matches_any(permission, world.core.settings.operator_lacks)
    return any(
        roles.allows(role, permission)
        and _includes(world, member, token)
        and (not condition or conditions.holds(json.loads(condition)["expression"], attributes))
        for policy in attached
        for role, member, condition in policy.grants
    )


def _includes(world: World, member: str, token: Token) -> bool:
    kind, _, project = member.partition(":")
    if kind in CONVENIENCE and project in world.projects:
        return (CONVENIENCE[kind], token.member, "") in world.projects[project].policy.grants
    return member in (token.member, "allUsers", "allAuthenticatedUsers")


def is_conditional(policy: Policy) -> bool:
    return any(condition for _, _, condition in policy.grants)


def show(policy: Policy, version: int) -> Json:
    """A client that does not ask for version 3 sees a conditional role under a name that it cannot write back."""
    if version not in (0, 1, 3):
        raise bad_request(f"The requested policy version ({version}) is invalid.")
    bindings: dict[tuple[str, str], Json] = {}
    for role, member, condition in sorted(policy.grants):
        binding = bindings.setdefault((role, condition), {"role": role, "members": []})
        binding["members"].append(member)
        if condition and version == 3:
            binding["condition"] = json.loads(condition)
        elif condition:
            binding["role"] = f"{role}_withcond_{hashlib.sha1(condition.encode()).hexdigest()[:20]}"
    shown = 3 if version == 3 and is_conditional(policy) else 1
    return without_empty({"version": shown, "etag": policy.etag, "bindings": list(bindings.values())})


def replace(world: World, policy: Policy, given: Json, origin: Origin, on_bucket: bool = False) -> None:
    """Without an etag it overwrites blindly, as Google does."""
    if given.get("etag", policy.etag) != policy.etag:
        if on_bucket:
            raise ApiError(412, "conditionNotMet", "At least one of the pre-conditions you specified did not hold.")
        message = "There were concurrent policy changes. Please retry the whole read-modify-write with backoff."
        raise ApiError(409, "aborted", message)
    grants = [grant for binding in given.get("bindings", []) for grant in _grants(binding, on_bucket)]
    conditional = any(condition for _, _, condition in grants) or ("etag" in given and is_conditional(policy))
    if conditional and given.get("version") != 3:
        raise bad_request(f"Specified policy version ({given.get('version', 1)}) must be 3, as there are conditions.")
    for grant in grants:
        if grant not in policy.grants:
            _check_member(world, grant[1], on_bucket)
    policy.grants = {grant: policy.grants.get(grant, origin) for grant in grants}
    policy.etag = new_fingerprint()


def _grants(binding: Json, on_bucket: bool) -> list[Grant]:
    role, condition = binding["role"], binding.get("condition")
    fits = role.startswith("roles/storage.") if on_bucket else not role.startswith("roles/storage.legacy")
    if not fits or not roles.exists(role):
        raise bad_request(f"Role {role} is not supported for this resource, or fakecloud does not model it.")
    if condition:
        if role in roles.BASIC:
            raise bad_request("Conditions can't be set on primitive roles.")
        if len(condition["title"]) > 100:
            raise bad_request("The title of a condition may have 100 characters at most.")
        conditions.holds(condition["expression"], {})
    text = json.dumps(condition, sort_keys=True) if condition else ""
    return [(role, member, text) for member in binding.get("members", [])]


def _check_member(world: World, member: str, on_bucket: bool) -> None:
    kind, _, name = member.partition(":")
    if member in world.deleted_accounts or (on_bucket and kind in CONVENIENCE):
        return
    if not re.fullmatch(MEMBER, member):
        raise unmodelled(f"the member {member!r}")
    if kind == "serviceAccount" and not world.known_account(name):
        raise bad_request(f"Service account {name} does not exist.")


def rename_member(policy: Policy, old: str, new: str) -> None:
    if any(member == old for _, member, _ in policy.grants):
        policy.grants = {(r, new if m == old else m, c): origin for (r, m, c), origin in policy.grants.items()}
        policy.etag = new_fingerprint()
