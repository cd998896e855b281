"""Service accounts: IAM's methods for them, and impersonation."""

import re

from . import policies
from .errors import ApiError, Json, bad_request, unmodelled
from .methods import Call, method
from .paging import page
from .records import Account, Bucket, Project, timestamp
from .shapes import without_empty

ALL = "projects/{project}/serviceAccounts"
ONE = ALL + "/{account}"
TEXTS = {"displayName": str, "description": str}
MOST_IN_A_PROJECT = 100


def _account(call: Call, verb: str) -> Account:
    """Under the project `-`, a missing account looks like a denied one."""
    name, permission = call.parts["account"], f"iam.serviceAccounts.{verb}"
    accounts = call.world.accounts
    account = accounts.get(name) or next((one for one in accounts.values() if one.body["uniqueId"] == name), None)
    if call.parts["project"] == "-":
        if not account:
            raise call.denial(permission, name)
    elif not account or account.project != call.project.id:
        call.need(permission, f"projects/{call.project.id}")
        raise ApiError(404, "notFound", f"Service account {name} does not exist.")
    call.need(permission, account.body["name"], account.policy)
    return account


def _check_texts(texts: Json) -> None:
    for name, most in (("displayName", 100), ("description", 256)):
        if len((texts.get(name) or "").encode()) > most:
            raise bad_request(f"{name} may be {most} bytes long at most.")


@method("iam:serviceAccounts.create", f"POST {ALL}", body={"accountId!": str, "serviceAccount": TEXTS})
def create(call: Call) -> Json:
    project, name, texts = call.project.id, call.body["accountId"], call.body.get("serviceAccount", {})
    call.need("iam.serviceAccounts.create", f"projects/{project}")
    if not re.fullmatch(r"[a-z][-a-z0-9]{4,28}[a-z0-9]", name):
        raise bad_request(f"The account ID {name!r} must be 6 to 30 characters and match [a-z]([-a-z0-9]*[a-z0-9]).")
    _check_texts(texts)
    email = call.project.email_of(name)
    if email in call.world.accounts:
        raise ApiError(
            409, "alreadyExists", f"Service account {name} already exists within project projects/{project}."
        )
    if sum(account.project == project for account in call.world.accounts.values()) >= MOST_IN_A_PROJECT:
        raise ApiError(429, "quotaExceeded", "Maximum number of service accounts on project reached.")
    return call.world.add_account(email, project, texts, call.origin).body


@method("iam:serviceAccounts.get", f"GET {ONE}")
def get(call: Call) -> Json:
    return _account(call, "get").body


@method("iam:serviceAccounts.list", f"GET {ALL}", "pageSize pageToken")
def list_all(call: Call) -> Json:
    call.need("iam.serviceAccounts.list", f"projects/{call.project.id}")
    own = [one for one in call.world.accounts.values() if one.project == call.project.id]
    visible = {one.email: one.body for one in own if call.core.visible(one.birth)}
    found, token = page(call, visible, "pageSize", 100 if call.number("pageSize") else 20)
    return without_empty({"accounts": list(found.values()), "nextPageToken": token})


@method("iam:serviceAccounts.patch", f"PATCH {ONE}", body={"serviceAccount": TEXTS, "updateMask": str})
def patch(call: Call) -> Json:
    account, texts = _account(call, "update"), call.body.get("serviceAccount", {})
    names = call.body.get("updateMask", "").replace("display_name", "displayName").split(",")
    if not set(names) <= TEXTS.keys():
        raise bad_request("updateMask must name displayName, description or both.")
    _check_texts(texts)
    account.body = without_empty(account.body | {name: texts.get(name) or None for name in names})
    return account.body


@method("iam:serviceAccounts.delete", f"DELETE {ONE}")
def delete(call: Call) -> Json:
    world, account = call.world, _account(call, "delete")
    del world.accounts[account.email]
    member = f"serviceAccount:{account.email}"
    ghost = f"deleted:{member}?uid={account.body['uniqueId']}"
    world.deleted_accounts.add(ghost)
    holders: list[Project | Bucket | Account] = [*world.projects.values(), *world.buckets.values()]
    holders += world.accounts.values()
    for holder in holders:
        policies.rename_member(holder.policy, member, ghost)
    return {}


@method("iam:serviceAccounts.getIamPolicy", f"POST {ONE}:getIamPolicy", "options.requestedPolicyVersion")
def get_policy(call: Call) -> Json:
    return policies.show(_settled(call, "getIamPolicy").policy, call.number("options.requestedPolicyVersion") or 1)


@method("iam:serviceAccounts.setIamPolicy", f"POST {ONE}:setIamPolicy", body={"policy!": policies.POLICY})
def set_policy(call: Call) -> Json:
    account = _settled(call, "setIamPolicy")
    policies.replace(call.world, account.policy, call.body["policy"], call.origin)
    return policies.show(account.policy, 3)


def _settled(call: Call, verb: str) -> Account:
    account = _account(call, verb)
    if not call.world.known_account(account.email):
        raise ApiError(404, "notFound", f"Service account {account.email} does not exist.")
    return account


@method(
    "iamcredentials:serviceAccounts.generateAccessToken",
    f"POST {ONE}:generateAccessToken",
    body={"scope!": [str], "lifetime": str, "delegates": [str]},
)
def impersonate(call: Call) -> Json:
    if call.parts["project"] != "-":
        raise bad_request("The name must be projects/-/serviceAccounts/ACCOUNT.")
    if call.body.get("delegates"):
        raise unmodelled("a chain of delegates")
    account, lifetime = _settled(call, "getAccessToken"), re.fullmatch(r"(\d+)s", call.body.get("lifetime", "3600s"))
    if not lifetime or not 0 < int(lifetime[1]) <= 3600:
        raise bad_request("lifetime must be between 1s and 3600s.")
    seconds = min(int(lifetime[1]), call.core.settings.token_lifetime)
    token = call.world.issue(f"account/{account.email}/impersonated", account, call.body["scope"], seconds)
    return {"accessToken": token.text, "expireTime": timestamp(int(token.expires)).replace(".000", "")}
