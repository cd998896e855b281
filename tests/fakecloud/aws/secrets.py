"""Secrets Manager and Systems Manager's parameters. They exist only by assumption, but their values can be changed."""

import base64
import hashlib
import re
import uuid
from dataclasses import dataclass

from .call import Call
from .errors import ApiError
from .json_api import JsonService
from .records import Resource
from .shapes import Params
from .world import World

SERVICE = JsonService("secretsmanager", "secretsmanager", "InvalidParameterException")
PARAMETERS = JsonService("ssm", "AmazonSSM")
ASSUMED_PASSWORD = "assumed#pass word"
ARN = r"arn:[\w-]+:(secretsmanager|ssm):([a-z0-9-]+):\w*:(?:secret:|parameter)(.+)"
# Secrets Manager ends each ARN with six characters of its own, and also takes one without them.
SUFFIX = "-AbCdEf"


@dataclass(eq=False, repr=False, kw_only=True)
class Secret(Resource):
    """Its id is its whole ARN."""

    kind = "secret"
    not_found = "ResourceNotFoundException"
    name: str
    value: str
    version: int = 1


def assumed_munge_key(arn: str) -> bytes:
    return hashlib.sha512(arn.encode()).digest()


def assume_secret(world: World, key: str, arn: str) -> None:
    """`key` is the file's, which tells what the secret should hold."""
    if not (parts := re.fullmatch(ARN, arn)):
        return
    service, region, name = parts.groups()
    whole = arn if service == "ssm" or re.search(r"-[A-Za-z0-9]{6}$", name) else arn + SUFFIX
    value = base64.b64encode(assumed_munge_key(arn)).decode() if key == "MungeKeySecretArn" else ASSUMED_PASSWORD
    world.region(region).table(Secret).setdefault(whole, Secret(id=whole, name=name, value=value))


def _find(call: Call, given: str, missing: str) -> Secret:
    service = call.entry.service
    own = [each for each in call.region.table(Secret).values() if each.id.split(":")[2] == service]
    secret = next((each for each in own if given in (each.id, each.id.removesuffix(SUFFIX), each.name)), None)
    call.authorize(f"{service}:{call.action}", secret.id if secret else given)
    if not secret:
        raise ApiError(missing, "The specified resource could not be found.")
    return secret


def _describe(secret: Secret) -> Params:
    version = str(uuid.UUID(int=secret.version))
    return {"ARN": secret.id, "Name": secret.name, "VersionId": version, "VersionStages": ["AWSCURRENT"]}


@SERVICE.action("GetSecretValue", "SecretId!")
def _get_secret(call: Call, params: Params) -> Params:
    secret = _find(call, params["SecretId"], Secret.not_found)
    return _describe(secret) | {"SecretString": secret.value}


@SERVICE.action("PutSecretValue", "SecretId! SecretString! ClientRequestToken")
def _put_secret(call: Call, params: Params) -> Params:
    secret = _find(call, params["SecretId"], Secret.not_found)
    secret.value, secret.version = params["SecretString"], secret.version + 1
    return _describe(secret)


@PARAMETERS.action("GetParameter", "Name! WithDecryption?")
def _get_parameter(call: Call, params: Params) -> Params:
    secret = _find(call, params["Name"], "ParameterNotFound")
    value = secret.value if params.get("WithDecryption") else hashlib.sha256(secret.value.encode()).hexdigest()
    names = {"ARN": secret.id, "Name": secret.name, "Version": secret.version}
    return {"Parameter": names | {"Type": "SecureString", "Value": value}}
