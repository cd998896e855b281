"""IAM's roles and instance profiles. IAM itself is consistent; the other services learn of changes late."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar
from urllib.parse import quote

from . import policy
from .call import Call, request_tags, resource_tags
from .errors import ApiError
from .markup import View, timestamp
from .policy import Context
from .query import QueryService
from .records import ACCOUNT, Profile, Role, Tags
from .shapes import Params
from .tagging import merge_tags, read_tags
from .world import World, new_iam_id

SERVICE = QueryService("iam", "2010-05-08", "https://iam.amazonaws.com/doc/2010-05-08/")
T = TypeVar("T")
Entity = TypeVar("Entity", Role, Profile)
TAGS = "[{Key! Value!}]"
PAGED = "Marker MaxItems#"
INLINE_POLICY_LIMIT = 10240


def require_principals(world: World, document: policy.Document, code: str) -> None:
    known = {role.arn for role in world.roles.values() if world.core.visible(role.birth, iam=True)}
    for statement in policy.statements(document):
        for name in policy.principals(statement, "AWS"):
            always = rf"\*|\d{{12}}|arn:[\w-]+:iam::(\d{{12}}:root|{ACCOUNT}:user/operator)"
            if name not in known and not re.fullmatch(always, name):
                raise ApiError(code, "Invalid principal in policy")


def _name(params: Params, member: str) -> str:
    name: str = params[member]
    limit = 64 if member == "RoleName" else 128
    if not re.fullmatch(rf"[\w+=,.@-]{{1,{limit}}}", name, re.ASCII):
        raise ApiError("ValidationError", f"{member} must have 1 to {limit} letters, digits or _+=,.@-, not '{name}'")
    return name


def _find(call: Call, table: dict[str, Entity], kind: str, name: str, context: Context | None = None) -> Entity:
    """Also authorizes the call. What does not exist has no path, so a policy limited to one does not cover it."""
    found = table.get(name.lower())
    arn = found.arn if found else call.global_arn("iam", f"{kind}/{name}")
    call.authorize(f"iam:{call.action}", arn, {**resource_tags("iam", found.tags if found else {}), **(context or {})})
    if not found:
        raise ApiError("NoSuchEntity", f"The {kind} with name {name} cannot be found.", 404)
    return found


def _role(call: Call, params: Params, context: Context | None = None) -> Role:
    name = _name(params, "RoleName")
    role = call.world.roles.get(name.lower())
    bounded: Context = {"iam:PermissionsBoundary": role.boundary} if role and role.boundary else {}
    return _find(call, call.world.roles, "role", name, {**bounded, **(context or {})})


def _profile(call: Call, params: Params) -> Profile:
    return _find(call, call.world.profiles, "instance-profile", _name(params, "InstanceProfileName"))


def _admit(call: Call, params: Params, kind: str, name: str, taken: Iterable[str]) -> tuple[str, str, Tags]:
    """Check a creation, and give the new path, ARN and tags."""
    path = params.get("Path", "/")
    if not re.fullmatch("/|/[!-~]{1,510}/", path):
        raise ApiError("ValidationError", "The specified value for path is invalid. It must begin and end with /.")
    arn, tags = call.global_arn("iam", f"{kind}{path}{name}"), read_tags("iam", params.get("Tags", []))
    context = request_tags(tags)
    if "PermissionsBoundary" in params:
        context["iam:PermissionsBoundary"] = params["PermissionsBoundary"]
    call.authorize(f"iam:{call.action}", arn, context)
    if tags:
        call.authorize(f"iam:{call.action.replace('Create', 'Tag')}", arn, context)
    if name.lower() in taken:
        raise ApiError("EntityAlreadyExists", f"The {kind} with name {name} already exists.", 409)
    return path, arn, tags


def _existing_policy(call: Call, arn: str) -> str:
    if call.world.policy(arn) is None or arn.split(":")[1] != call.region.partition.name:
        raise ApiError("NoSuchEntity", f"Policy {arn} does not exist or is not attachable.", 404)
    return arn


def _listing(
    call: Call, params: Params, member: str, items: Iterable[T], key: Callable[[T], str], show: Callable[[T], object]
) -> View:
    if not 1 <= (size := params.get("MaxItems", 100)) <= 1000:
        raise ApiError("ValidationError", "MaxItems must be between 1 and 1000")
    page, marker = call.page(items, key, params.get("Marker"), size)
    return {member: [show(item) for item in page], "IsTruncated": marker is not None, "Marker": marker}


def _under_path(call: Call, params: Params, table: dict[str, Entity], kind: str) -> list[Entity]:
    prefix = params.get("PathPrefix", "/")
    if not prefix.startswith("/"):
        raise ApiError("ValidationError", "The specified value for pathPrefix is invalid. It must begin with /.")
    call.authorize(f"iam:{call.action}", call.global_arn("iam", kind + prefix))
    return [found for found in table.values() if found.path.startswith(prefix) and call.world.core.visible(found.birth)]


def _tag_view(tag: tuple[str, str]) -> View:
    return {"Key": tag[0], "Value": tag[1]}


def _role_summary(role: Role) -> View:
    return {
        "Path": role.path,
        "RoleName": role.id,
        "RoleId": role.unique_id,
        "Arn": role.arn,
        "CreateDate": timestamp(role.birth.date),
        "AssumeRolePolicyDocument": quote(role.trust, safe=""),
        "Description": role.description,
        "MaxSessionDuration": role.session_limit,
    }


def _role_view(role: Role) -> View:
    boundary = {"PermissionsBoundaryType": "PermissionsBoundaryPolicy", "PermissionsBoundaryArn": role.boundary}
    return {
        **_role_summary(role),
        "PermissionsBoundary": boundary if role.boundary else None,
        "Tags": list(map(_tag_view, role.tags.items())) or None,
    }


def _profile_summary(profile: Profile) -> View:
    return {
        "Path": profile.path,
        "InstanceProfileName": profile.id,
        "InstanceProfileId": profile.unique_id,
        "Arn": profile.arn,
        "CreateDate": timestamp(profile.birth.date),
        "Roles": [_role_summary(profile.role)] if profile.role else [],
    }


def _profile_view(profile: Profile) -> View:
    return {**_profile_summary(profile), "Tags": list(map(_tag_view, profile.tags.items())) or None}


@SERVICE.action(
    "CreateRole",
    f"RoleName! AssumeRolePolicyDocument! Path Description MaxSessionDuration# PermissionsBoundary Tags{TAGS}",
)
def create_role(call: Call, params: Params) -> View:
    name, trust = _name(params, "RoleName"), params["AssumeRolePolicyDocument"]
    path, arn, tags = _admit(call, params, "role", name, call.world.roles)
    require_principals(call.world, policy.parse(trust, "trust"), "MalformedPolicyDocument")
    if not 3600 <= (session_limit := params.get("MaxSessionDuration", 3600)) <= 43200:
        raise ApiError("ValidationError", "MaxSessionDuration must be between 3600 and 43200")
    role = Role(
        id=name,
        birth=call.world.core.birth(iam=True),
        tags=tags,
        arn=arn,
        unique_id=new_iam_id("AROA"),
        path=path,
        trust=trust,
        description=params.get("Description"),
        session_limit=session_limit,
        boundary=_existing_policy(call, params["PermissionsBoundary"]) if "PermissionsBoundary" in params else None,
    )
    call.world.roles[name.lower()] = role
    return {"Role": _role_view(role)}


@SERVICE.action("GetRole", "RoleName!")
def get_role(call: Call, params: Params) -> View:
    return {"Role": _role_view(_role(call, params))}


@SERVICE.action("ListRoles", f"PathPrefix {PAGED}")
def list_roles(call: Call, params: Params) -> View:
    roles = _under_path(call, params, call.world.roles, "role")
    return _listing(call, params, "Roles", roles, lambda role: role.id, _role_summary)


@SERVICE.action("DeleteRole", "RoleName!")
def delete_role(call: Call, params: Params) -> None:
    role = _role(call, params)
    for blocked, step in (
        (any(profile.role is role for profile in call.world.profiles.values()), "remove roles from instance profile"),
        (role.attached, "detach all policies"),
        (role.inline, "delete policies"),
    ):
        if blocked:
            raise ApiError("DeleteConflict", f"Cannot delete entity, must {step} first.", 409)
    del call.world.roles[role.id.lower()]
    # A policy holds a principal by its unique id, so a new role of the same name inherits nothing.
    for bucket in call.world.buckets.values():
        for statement in policy.statements(bucket.policy):
            if role.arn in (named := policy.principals(statement, "AWS")):
                statement["Principal"]["AWS"] = [role.unique_id if name == role.arn else name for name in named]


@SERVICE.action("PutRolePolicy", "RoleName! PolicyName! PolicyDocument!")
def put_role_policy(call: Call, params: Params) -> None:
    role = _role(call, params)
    policy.parse(params["PolicyDocument"], "identity")
    inline = {**role.inline, _name(params, "PolicyName"): params["PolicyDocument"]}
    if sum(len("".join(text.split())) for text in inline.values()) > INLINE_POLICY_LIMIT:
        raise ApiError("LimitExceeded", f"Maximum policy size of {INLINE_POLICY_LIMIT} bytes exceeded", 409)
    role.inline = inline


def _inline_name(role: Role, params: Params) -> str:
    if (name := _name(params, "PolicyName")) not in role.inline:
        raise ApiError("NoSuchEntity", f"The role policy with name {name} cannot be found.", 404)
    return name


@SERVICE.action("GetRolePolicy", "RoleName! PolicyName!")
def get_role_policy(call: Call, params: Params) -> View:
    role = _role(call, params)
    name = _inline_name(role, params)
    return {"RoleName": role.id, "PolicyName": name, "PolicyDocument": quote(role.inline[name], safe="")}


@SERVICE.action("DeleteRolePolicy", "RoleName! PolicyName!")
def delete_role_policy(call: Call, params: Params) -> None:
    role = _role(call, params)
    del role.inline[_inline_name(role, params)]


@SERVICE.action("ListRolePolicies", f"RoleName! {PAGED}")
def list_role_policies(call: Call, params: Params) -> View:
    return _listing(call, params, "PolicyNames", _role(call, params).inline, str, str)


@SERVICE.action("AttachRolePolicy", "RoleName! PolicyArn!")
def attach_role_policy(call: Call, params: Params) -> None:
    role = _role(call, params, {"iam:PolicyARN": params["PolicyArn"]})
    if (arn := _existing_policy(call, params["PolicyArn"])) not in role.attached:
        if len(role.attached) == 10:
            raise ApiError("LimitExceeded", "Cannot exceed quota for PoliciesPerRole: 10", 409)
        role.attached.append(arn)


@SERVICE.action("DetachRolePolicy", "RoleName! PolicyArn!")
def detach_role_policy(call: Call, params: Params) -> None:
    role = _role(call, params, {"iam:PolicyARN": params["PolicyArn"]})
    if params["PolicyArn"] not in role.attached:
        raise ApiError("NoSuchEntity", f"Policy {params['PolicyArn']} was not found.", 404)
    role.attached.remove(params["PolicyArn"])


@SERVICE.action("ListAttachedRolePolicies", f"RoleName! {PAGED}")
def list_attached_role_policies(call: Call, params: Params) -> View:
    def show(arn: str) -> View:
        return {"PolicyName": arn.rpartition("/")[2], "PolicyArn": arn}

    return _listing(call, params, "AttachedPolicies", _role(call, params).attached, str, show)


@SERVICE.action("PutRolePermissionsBoundary", "RoleName! PermissionsBoundary!")
def put_role_permissions_boundary(call: Call, params: Params) -> None:
    role = _role(call, params, {"iam:PermissionsBoundary": params["PermissionsBoundary"]})
    role.boundary = _existing_policy(call, params["PermissionsBoundary"])


@SERVICE.action("DeleteRolePermissionsBoundary", "RoleName!")
def delete_role_permissions_boundary(call: Call, params: Params) -> None:
    role = _role(call, params)
    if not role.boundary:
        raise ApiError("NoSuchEntity", f"The role {role.id} has no permissions boundary.", 404)
    role.boundary = None


@SERVICE.action("CreateInstanceProfile", f"InstanceProfileName! Path Tags{TAGS}")
def create_instance_profile(call: Call, params: Params) -> View:
    name, birth = _name(params, "InstanceProfileName"), call.world.core.birth(iam=True)
    path, arn, tags = _admit(call, params, "instance-profile", name, call.world.profiles)
    profile = Profile(id=name, birth=birth, tags=tags, arn=arn, unique_id=new_iam_id("AIPA"), path=path)
    call.world.profiles[name.lower()] = profile
    return {"InstanceProfile": _profile_view(profile)}


@SERVICE.action("GetInstanceProfile", "InstanceProfileName!")
def get_instance_profile(call: Call, params: Params) -> View:
    return {"InstanceProfile": _profile_view(_profile(call, params))}


@SERVICE.action("ListInstanceProfiles", f"PathPrefix {PAGED}")
def list_instance_profiles(call: Call, params: Params) -> View:
    profiles = _under_path(call, params, call.world.profiles, "instance-profile")
    return _listing(call, params, "InstanceProfiles", profiles, lambda profile: profile.id, _profile_summary)


@SERVICE.action("ListInstanceProfilesForRole", f"RoleName! {PAGED}")
def list_instance_profiles_for_role(call: Call, params: Params) -> View:
    role = _role(call, params)
    profiles = [profile for profile in call.world.profiles.values() if profile.role is role]
    return _listing(call, params, "InstanceProfiles", profiles, lambda profile: profile.id, _profile_summary)


@SERVICE.action("DeleteInstanceProfile", "InstanceProfileName!")
def delete_instance_profile(call: Call, params: Params) -> None:
    profile = _profile(call, params)
    if profile.role:
        raise ApiError("DeleteConflict", "Cannot delete entity, must remove roles from instance profile first.", 409)
    del call.world.profiles[profile.id.lower()]


@SERVICE.action("AddRoleToInstanceProfile", "InstanceProfileName! RoleName!")
def add_role_to_instance_profile(call: Call, params: Params) -> None:
    profile, role = _profile(call, params), call.world.roles.get(_name(params, "RoleName").lower())
    if not role:
        raise ApiError("NoSuchEntity", f"The role with name {params['RoleName']} cannot be found.", 404)
    call.authorize("iam:PassRole", role.arn, {"iam:PassedToService": "ec2.amazonaws.com"})
    if profile.role:  # even if it is this very role
        raise ApiError("LimitExceeded", "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1", 409)
    profile.role, profile.role_added = role, call.world.core.birth(iam=True)


@SERVICE.action("RemoveRoleFromInstanceProfile", "InstanceProfileName! RoleName!")
def remove_role_from_instance_profile(call: Call, params: Params) -> None:
    profile = _profile(call, params)
    if not profile.role or profile.role.id.lower() != params["RoleName"].lower():
        raise ApiError("NoSuchEntity", f"The role with name {params['RoleName']} cannot be found.", 404)
    profile.role = None


def _tagged(call: Call, params: Params) -> Role | Profile:
    return _role(call, params) if "RoleName" in params else _profile(call, params)


@SERVICE.action("TagRole", f"RoleName! Tags!{TAGS}")
@SERVICE.action("TagInstanceProfile", f"InstanceProfileName! Tags!{TAGS}")
def tag(call: Call, params: Params) -> None:
    entity = _tagged(call, params)
    entity.tags = merge_tags("iam", entity.tags, read_tags("iam", params["Tags"]))


@SERVICE.action("UntagRole", "RoleName! TagKeys![]")
@SERVICE.action("UntagInstanceProfile", "InstanceProfileName! TagKeys![]")
def untag(call: Call, params: Params) -> None:
    entity = _tagged(call, params)
    entity.tags = {key: value for key, value in entity.tags.items() if key not in params["TagKeys"]}


@SERVICE.action("ListRoleTags", f"RoleName! {PAGED}")
@SERVICE.action("ListInstanceProfileTags", f"InstanceProfileName! {PAGED}")
def list_tags(call: Call, params: Params) -> View:
    return _listing(call, params, "Tags", _tagged(call, params).tags.items(), lambda tag: tag[0], _tag_view)
