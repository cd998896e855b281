"""Secret Manager: secrets with automatic replication, their versions and their policies."""

import base64
import binascii
import re

from . import policies
from .errors import ApiError, Json, bad_request, unmodelled
from .methods import Call, method
from .records import Policy, Secret
from .shapes import LABELS
from .world import World

ALL = "projects/{project}/secrets"
ONE = ALL + "/{secret}"
ASSUMED_PASSWORD = b"assumed#pass word"


def assume_secret(world: World, project: str, name: str) -> None:
    path = f"projects/{world.project(project).number}/secrets/{name}"
    body = {"name": path, "replication": {"automatic": {}}}
    world.secrets.setdefault(path, Secret(body, "planted", Policy(), [ASSUMED_PASSWORD]))


def _secret(call: Call, permission: str, below: str = "") -> Secret:
    """Names have the project's number, also in conditions."""
    name = f"projects/{call.project.number}/secrets/{call.parts['secret']}"
    secret = call.world.secrets.get(name)
    call.need(f"secretmanager.{permission}", name + below, *([secret.policy] if secret else []))
    if not secret:
        raise ApiError(404, "notFound", f"Secret [{name}] not found or has no versions.")
    return secret


@method(
    "secretmanager:secrets.create",
    f"POST {ALL}",
    "secretId",
    body={"replication!": {"automatic!": {}}, "labels": LABELS},
)
def create(call: Call) -> Json:
    call.need("secretmanager.secrets.create", f"projects/{call.project.id}")
    if not re.fullmatch(r"[-\w]{1,255}", call.query.get("secretId", "")):
        raise bad_request("secretId must have 1 to 255 letters, digits, hyphens and underscores.")
    name = f"projects/{call.project.number}/secrets/{call.query['secretId']}"
    if name in call.world.secrets:
        raise ApiError(409, "alreadyExists", f"Secret [{name}] already exists.")
    call.world.secrets[name] = Secret(call.body | {"name": name}, call.origin, Policy(), [])
    return call.world.secrets[name].body


@method("secretmanager:secrets.getIamPolicy", f"GET {ONE}:getIamPolicy", "options.requestedPolicyVersion")
def get_policy(call: Call) -> Json:
    version = call.number("options.requestedPolicyVersion") or 1
    return policies.show(_secret(call, "secrets.getIamPolicy").policy, version)


@method("secretmanager:secrets.setIamPolicy", f"POST {ONE}:setIamPolicy", body={"policy!": policies.POLICY})
def set_policy(call: Call) -> Json:
    secret = _secret(call, "secrets.setIamPolicy")
    policies.replace(call.world, secret.policy, call.body["policy"], call.origin)
    return policies.show(secret.policy, 3)


@method("secretmanager:secrets.get", f"GET {ONE}")
def get(call: Call) -> Json:
    return _secret(call, "secrets.get").body


@method("secretmanager:secrets.patch", f"PATCH {ONE}", "updateMask", body={"labels": LABELS})
def patch(call: Call) -> Json:
    secret = _secret(call, "secrets.update")
    if call.query.get("updateMask") != "labels":
        raise unmodelled("a change of more than a secret's labels")
    secret.body = secret.body | {"labels": call.body.get("labels", {})}
    return secret.body


@method("secretmanager:secrets.delete", f"DELETE {ONE}")
def delete(call: Call) -> Json:
    del call.world.secrets[_secret(call, "secrets.delete").body["name"]]
    return {}


@method("secretmanager:secrets.addVersion", f"POST {ONE}:addVersion", body={"payload!": {"data!": str}})
def add_version(call: Call) -> Json:
    secret = _secret(call, "versions.add")
    try:
        secret.versions.append(base64.b64decode(call.body["payload"]["data"], validate=True))
    except binascii.Error:
        raise bad_request("payload.data is not base64.") from None
    return {"name": f"{secret.body['name']}/versions/{len(secret.versions)}", "state": "ENABLED"}


@method("secretmanager:versions.access", f"GET {ONE}/versions/{{version}}:access")
def access(call: Call) -> Json:
    version = call.parts["version"]
    secret = _secret(call, "versions.access", f"/versions/{version}")
    number = len(secret.versions) if version == "latest" else int(version) if version.isdigit() else 0
    if not 0 < number <= len(secret.versions):
        raise ApiError(404, "notFound", f"Secret [{secret.body['name']}] not found or has no versions.")
    data = base64.b64encode(secret.versions[number - 1]).decode()
    return {"name": f"{secret.body['name']}/versions/{number}", "payload": {"data": data}}
