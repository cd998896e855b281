"""Resource Manager and Service Usage: a project, its IAM policy and its enabled APIs."""

import re

from ..core import ASSUMED
from ..settings import matches_any
from . import long_operations, policies
from .errors import ApiError, Json, bad_request
from .methods import Call, method
from .records import Project, timestamp
from .shapes import without_empty

GET_POLICY = {"options": {"requestedPolicyVersion": int}}


def _project(call: Call, permission: str | None) -> Project:
    try:
        project = call.project
    except ApiError:
        raise call.denial(permission or "resourcemanager.projects.get", f"projects/{call.parts['project']}") from None
    if permission:
        call.need(permission, f"projects/{project.id}")
    return project


@method("cloudresourcemanager:projects.get", "GET projects/{project}")
def get(call: Call) -> Json:
    project = _project(call, "resourcemanager.projects.get")
    names = {"projectNumber": project.number, "projectId": project.id, "name": project.id}
    return names | {"lifecycleState": "ACTIVE", "createTime": timestamp(ASSUMED.date)}


@method("cloudresourcemanager:projects.getIamPolicy", "POST projects/{project}:getIamPolicy", body=GET_POLICY)
def get_policy(call: Call) -> Json:
    project = _project(call, "resourcemanager.projects.getIamPolicy")
    return policies.show(project.policy, call.body.get("options", {}).get("requestedPolicyVersion", 1))


@method(
    "cloudresourcemanager:projects.setIamPolicy",
    "POST projects/{project}:setIamPolicy",
    body={"policy!": policies.POLICY, "updateMask": str},
)
def set_policy(call: Call) -> Json:
    project = _project(call, "resourcemanager.projects.setIamPolicy")
    if not any(binding["role"] == "roles/owner" for binding in call.body["policy"].get("bindings", [])):
        raise bad_request("The policy must keep an owner of the project.")
    policies.replace(call.world, project.policy, call.body["policy"], call.origin)
    return policies.show(project.policy, 3)


@method(
    "cloudresourcemanager:projects.testIamPermissions",
    "POST projects/{project}:testIamPermissions",
    body={"permissions!": [str]},
)
def test_permissions(call: Call) -> Json:
    project, asked = _project(call, None), call.body["permissions"]
    if len(asked) > 100:
        raise bad_request("At most 100 permissions can be tested at once.")
    for permission in asked:
        if not re.fullmatch(r"\w+\.\w+\.\w+", permission):
            raise bad_request(f"Permission {permission} is not valid for this resource.")
    return without_empty({"permissions": [one for one in asked if call.may(one, f"projects/{project.id}")]})


def _is_enabled(call: Call, project: Project | None, api: str) -> bool:
    return (project is not None and api in project.enabled) or not matches_any(api, call.core.settings.disabled_apis)


def check_enabled(call: Call) -> None:
    """Where a call does not name its project, any project that has enabled the API will do."""
    api, named = f"{call.method.service}.googleapis.com", call.parts.get("project", "-")
    if _is_enabled(call, None, api):
        return
    candidates = [call.project] if named != "-" else list(call.world.projects.values())
    if not any(api in project.enabled for project in candidates):
        number = candidates[0].number if candidates else "0"
        message = f"{api} has not been used in project {number} before or it is disabled."
        raise ApiError(
            403, "accessNotConfigured", message, "SERVICE_DISABLED", service=api, consumer=f"projects/{number}"
        )


def _service(call: Call, project: Project, api: str) -> Json:
    if not re.fullmatch(r"[a-z][-a-z0-9.]*\.googleapis\.com", api):
        raise ApiError(403, "forbidden", f"Not found or permission denied for service(s): {api}.")
    parent, state = f"projects/{project.number}", "ENABLED" if _is_enabled(call, project, api) else "DISABLED"
    return {"name": f"{parent}/services/{api}", "parent": parent, "config": {"name": api}, "state": state}


@method("serviceusage:services.get", "GET projects/{project}/services/{api}")
def get_service(call: Call) -> Json:
    return _service(call, _project(call, "serviceusage.services.get"), call.parts["api"])


@method("serviceusage:services.batchGet", "GET projects/{project}/services:batchGet", "names")
def get_services(call: Call) -> Json:
    project, names = _project(call, "serviceusage.services.get"), call.all_of("names")
    found = [re.fullmatch(rf"projects/(?:{project.id}|{project.number})/services/([^/]+)", name) for name in names]
    if not 1 <= len(names) <= 30 or not all(found):
        raise bad_request("names must be 1 to 30 of the form projects/PROJECT/services/SERVICE, in the parent.")
    return {"services": [_service(call, project, name[1]) for name in found if name]}


@method(
    "serviceusage:services.batchEnable", "POST projects/{project}/services:batchEnable", body={"serviceIds!": [str]}
)
@long_operations.operating
def enable_services(call: Call) -> Json:
    project, apis = _project(call, "serviceusage.services.enable"), call.body["serviceIds"]
    if len(apis) > 20:
        raise bad_request("At most 20 services can be enabled at once.")
    services = [_service(call, project, api) | {"state": "ENABLED"} for api in apis]

    def finish() -> Json:
        project.enabled.update(apis)
        kind = "type.googleapis.com/google.api.serviceusage.v1.BatchEnableServicesResponse"
        return {"@type": kind, "services": services}

    return long_operations.begin(call, "operation", finish)
