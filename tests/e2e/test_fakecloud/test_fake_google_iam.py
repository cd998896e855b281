"""Who may do what in fakecloud's Google half."""

import json
from urllib.parse import urlencode

import pytest
from gcp_rig import COMPUTE, PROJECT, USER_CREDENTIALS
from google_requests import (
    ACCOUNTS,
    EVERYTHING,
    FILESTORE,
    GLOBAL,
    MANAGER,
    ZONAL,
    account,
    bucket,
    codes,
    grant,
    instance,
    launch,
    network,
    put,
    reason,
    token_of,
)

FLAVOR = {"Metadata-Flavor": "Google"}


def post_form(google, **form):
    status, _, text = google.request(
        "POST", "token", urlencode(form).encode(), {"Content-Type": "application/x-www-form-urlencoded"}
    )
    return status, json.loads(text)


def test_a_users_token_expires(paper_google):
    google, form = paper_google, USER_CREDENTIALS | {"grant_type": "refresh_token"}
    assert post_form(google, **form | {"refresh_token": "revoked"})[1]["error"] == "invalid_grant"
    token = post_form(google, **form)[1]["access_token"]
    assert google.api("GET", COMPUTE, token=token)["name"] == PROJECT
    google.configure(clock_offset=3601)
    assert reason(google.api("GET", COMPUTE, token=token, status=401)) == "authError"


def test_googles_own_library_signs_in_with_a_key(paper_google):
    service_account = pytest.importorskip("google.oauth2.service_account")
    from google.auth.exceptions import RefreshError
    from google.auth.transport.requests import Request

    google = paper_google
    key, other = (json.loads(google.service_account_key(name, "roles/viewer").read_text()) for name in ("one", "two"))
    credentials = service_account.Credentials.from_service_account_info(key, scopes=EVERYTHING)
    credentials.refresh(Request())
    google.api("GET", COMPUTE, token=credentials.token)
    assert google.calls()[-1]["caller"] == f"account/{key['client_email']}/key"
    forged = key | {"private_key": other["private_key"]}
    with pytest.raises(RefreshError, match="Invalid JWT Signature"):
        service_account.Credentials.from_service_account_info(forged, scopes=EVERYTHING).refresh(Request())


def test_a_vm_acts_as_its_account(paper_google):
    google = paper_google
    google.expected_denials = {"instances.insert", "instances.list"}
    network(google)
    head, node = account(google, "head-role"), account(google, "node-role")
    read_only = ["https://www.googleapis.com/auth/devstorage.read_only"]
    tokens = {}
    for name, place, scopes in (
        ("head", "net", EVERYTHING),
        ("narrow", "net", read_only),
        ("cut", "default", EVERYTHING),
    ):
        source = launch(google, name, place, serviceAccounts=[{"email": head, "scopes": scopes}])["source_address"]
        path = "computeMetadata/v1/instance/service-accounts/default/token"
        assert google.request("GET", path, source=source)[0] == 403
        _, headers, text = google.request("GET", path, headers=FLAVOR, source=source)
        assert headers["Metadata-Flavor"] == "Google"
        tokens[name] = json.loads(text)["access_token"]
    with pytest.raises(ConnectionError):  # it has no external address, no NAT and no Private Google Access
        google.request("GET", COMPUTE, headers={"Authorization": f"Bearer {tokens['cut']}"}, source=source)

    def insert(name, **more):
        body = instance(name, "net", serviceAccounts=[{"email": node}])
        return google.api("POST", f"{ZONAL}/instances", body, token=tokens["head"], **more)

    assert reason(insert("own-1", status=403)) == "forbidden"
    own = 'resource.type != "compute.googleapis.com/Instance" || resource.name.startsWith("%s/instances/own-")'
    condition = {"title": "own", "expression": own % ZONAL.removeprefix("compute/v1/")}
    grant(google, "compute.instanceAdmin.v1", head, condition=condition)
    assert codes(google, insert("own-1")) == ["SERVICE_ACCOUNT_ACCESS_DENIED"]
    acts = {"bindings": [{"role": "roles/iam.serviceAccountUser", "members": [f"serviceAccount:{head}"]}]}
    google.api("POST", f"{ACCOUNTS}/{node}:setIamPolicy", {"policy": acts})
    assert codes(google, insert("own-1")) == []
    assert reason(insert("foreign", status=403)) == "forbidden"
    narrow = google.api("GET", f"{ZONAL}/instances", token=tokens["narrow"], status=403)
    assert reason(narrow) == "insufficientPermissions"


def test_bindings_of_new_and_deleted_accounts(paper_google):
    google = paper_google
    google.configure(iam_lag=600)
    email, policy = account(google, "newcomer"), google.api("POST", f"{MANAGER}:getIamPolicy", {})
    policy["bindings"].append({"role": "roles/logging.logWriter", "members": [f"serviceAccount:{email}"]})

    def write(**more):
        return google.api("POST", f"{MANAGER}:setIamPolicy", {"policy": policy}, **more)

    assert "does not exist" in write(status=400)["error"]["message"]
    unknown = google.api("POST", f"{ZONAL}/instances", instance("a", serviceAccounts=[{"email": email}]))
    assert codes(google, unknown) == ["EXTERNAL_RESOURCE_NOT_FOUND"]
    google.configure(iam_lag=0)
    write()
    assert write(status=409)["error"]["status"] == "ABORTED"
    renamed = {"serviceAccount": {"description": "marked"}, "updateMask": "description"}
    number = google.api("PATCH", f"{ACCOUNTS}/{email}", renamed)["uniqueId"]
    assert google.api("GET", ACCOUNTS)["accounts"][1]["description"] == "marked"
    token = token_of(google, email)
    google.api("DELETE", f"{ACCOUNTS}/{email}")
    google.api("GET", COMPUTE, token=token, status=401)
    ghost = f"projects/{PROJECT} roles/logging.logWriter deleted:serviceAccount:{email}?uid={number}"
    assert google.resources() == [("binding", ghost)]


def test_a_buckets_policy(paper_google):
    google, iam = paper_google, "storage/v1/b/store/iam"
    google.expected_denials = {"objects.insert", "objects.get"}
    email = account(google, "head-role")
    status = {"title": "status", "expression": "resource.name.startsWith('projects/_/buckets/store/objects/status/')"}
    binding = {"role": "roles/storage.objectCreator", "members": [f"serviceAccount:{email}"], "condition": status}
    bucket(google, uniform=False)
    google.api("PUT", iam, {"version": 3, "bindings": [binding]}, status=412)
    google.api("PATCH", "storage/v1/b/store", {"iamConfiguration": {"uniformBucketLevelAccess": {"enabled": True}}})
    google.api("PUT", iam, {"bindings": [binding]}, status=400)
    google.api("PUT", iam, {"version": 3, "bindings": [binding], "etag": "b2xk"}, status=412)
    google.api("PUT", iam, {"version": 3, "bindings": [binding]})
    assert "_withcond_" in google.api("GET", iam)["bindings"][0]["role"]
    token = token_of(google, email)
    put(google, "status/a", token=token)
    assert "storage.objects.delete" in put(google, "status/a", token=token, status=403)["error"]["message"]
    assert "storage.objects.create" in put(google, "desired", token=token, status=403)["error"]["message"]
    google.api("GET", "storage/v1/b/store/o/status%2Fa", token=token, status=403)


def test_an_operator_who_lacks_things(paper_google):
    google, services = paper_google, f"serviceusage/v1/projects/{PROJECT}/services"
    google.expected_denials = {"networks.insert"}
    google.configure(operator_lacks=["compute.networks.*"], disabled_apis=["file.googleapis.com"])
    asked = {"permissions": ["compute.networks.create", "compute.disks.create"]}
    assert google.api("POST", f"{MANAGER}:testIamPermissions", asked) == {"permissions": ["compute.disks.create"]}
    google.api("POST", f"{GLOBAL}/networks", {"name": "net"}, status=403)
    assert google.api("GET", FILESTORE, status=403)["error"]["details"][0]["reason"] == "SERVICE_DISABLED"
    names = [f"projects/{PROJECT}/services/{name}.googleapis.com" for name in ("file", "compute")]
    states = [one["state"] for one in google.api("GET", f"{services}:batchGet", names=names)["services"]]
    assert states == ["DISABLED", "ENABLED"]
    google.change("POST", f"{services}:batchEnable", {"serviceIds": ["file.googleapis.com"]})
    assert google.api("GET", FILESTORE) == {}
