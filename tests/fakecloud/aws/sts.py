"""STS."""

import re

from . import policy
from .call import Call
from .errors import ApiError
from .markup import View, timestamp
from .query import QueryService
from .records import ACCOUNT
from .shapes import Params

SERVICE = QueryService("sts", "2011-06-15", "https://sts.amazonaws.com/doc/2011-06-15/")


@SERVICE.action("GetCallerIdentity")
def get_caller_identity(call: Call, params: Params) -> View:
    return {"Arn": call.subject.session_arn, "UserId": call.user_id, "Account": ACCOUNT}


@SERVICE.action("AssumeRole", "RoleArn! RoleSessionName! DurationSeconds# ExternalId")
def assume_role(call: Call, params: Params) -> View:
    arn, session, seconds = params["RoleArn"], params["RoleSessionName"], params.get("DurationSeconds", 3600)
    if not re.fullmatch(r"[\w+=,.@-]{2,64}", session, re.ASCII):
        raise ApiError("ValidationError", f"The value '{session}' at 'roleSessionName' is not valid")
    role = next((role for role in call.world.roles.values() if role.arn == arn), None)
    if not role or not call.world.core.visible(role.birth, iam=True):
        raise call.denial("sts:AssumeRole", arn)
    context = {**call.context, **({"sts:ExternalId": params["ExternalId"]} if "ExternalId" in params else {})}
    named = policy.trusted(policy.parse(role.trust, "trust"), "AWS", context)
    by_account = policy.names_account(named, call.subject.arn) and call.may("sts:AssumeRole", arn, context)
    if not (by_account or "*" in named or call.subject.arn in named):
        raise call.denial("sts:AssumeRole", arn)
    if not 900 <= seconds <= (3600 if call.credentials.role else role.session_limit):
        raise ApiError("ValidationError", "The requested DurationSeconds is outside what this role allows.")
    issued = call.world.issue(role, session, seconds)
    return {
        "Credentials": {
            "AccessKeyId": issued.key,
            "SecretAccessKey": issued.secret,
            "SessionToken": issued.token,
            "Expiration": timestamp(issued.expires),
        },
        "AssumedRoleUser": {
            "AssumedRoleId": f"{role.unique_id}:{session}",
            "Arn": call.global_arn("sts", f"assumed-role/{role.id}/{session}"),
        },
    }
