"""Buckets and their IAM policies."""

import re

from ...httpd import Reply
from ...settings import matches_any
from .. import policies
from ..errors import ApiError, Json, bad_request, stale
from ..methods import Call, method
from ..paging import page
from ..places import REGIONS
from ..records import Bucket, Policy, new_fingerprint, timestamp
from ..shapes import LABELS, Int64, check_labels, merged, without_empty

RULE = {
    "action!": {"type!": "Delete|SetStorageClass|AbortIncompleteMultipartUpload", "storageClass": str},
    "condition!": {
        "age": int,
        "createdBefore": str,
        "customTimeBefore": str,
        "daysSinceCustomTime": int,
        "daysSinceNoncurrentTime": int,
        "isLive": bool,
        "matchesPrefix": [str],
        "matchesStorageClass": [str],
        "matchesSuffix": [str],
        "noncurrentTimeBefore": str,
        "numNewerVersions": int,
    },
}
CHANGEABLE = {
    "labels": LABELS,
    "storageClass": "STANDARD|REGIONAL|MULTI_REGIONAL|NEARLINE|COLDLINE|ARCHIVE",
    "iamConfiguration": {"uniformBucketLevelAccess": {"enabled": bool}, "publicAccessPrevention": "enforced|inherited"},
    "lifecycle": {"rule": [RULE]},
    "versioning": {"enabled": bool},
    "softDeletePolicy": {"retentionDurationSeconds": Int64},
    "autoclass": {"enabled": bool, "terminalStorageClass": "NEARLINE|ARCHIVE"},
    "encryption": {"defaultKmsKeyName": str},
}
BUCKET = {"name!": str, "location": str, "hierarchicalNamespace": {"enabled": bool}, **CHANGEABLE}
DEFAULTS = {
    "kind": "storage#bucket",
    "location": "US",
    "storageClass": "STANDARD",
    "metageneration": "1",
    "iamConfiguration": {"uniformBucketLevelAccess": {"enabled": False}, "publicAccessPrevention": "inherited"},
    "softDeletePolicy": {"retentionDurationSeconds": "604800"},
}
NOT_MET = "At least one of the pre-conditions you specified did not hold."


def bucket_for(call: Call, permission: str, object_name: str | None = None, more: Json | None = None) -> Bucket:
    name = call.parts["bucket"]
    resource = f"projects/_/buckets/{name}" + ("" if object_name is None else f"/objects/{object_name}")
    if matches_any(name, call.core.settings.foreign_buckets):
        raise call.denial(permission, resource)
    if not (bucket := call.world.buckets.get(name)):
        raise ApiError(404, "notFound", "The specified bucket does not exist.")
    call.need(permission, resource, bucket.policy, project=bucket.project, more=more)
    return bucket


def _named_project(call: Call) -> str:
    if not call.query.get("project"):
        raise ApiError(400, "required", "Required parameter: project")
    return call.world.project(call.query["project"]).id


def _check_metageneration(call: Call, bucket: Bucket) -> None:
    if call.number("ifMetagenerationMatch") not in (None, int(bucket.body["metageneration"])):
        raise stale(NOT_MET)


def _touch(call: Call, bucket: Bucket) -> None:
    generation = str(int(bucket.body["metageneration"]) + 1)
    bucket.body |= {"metageneration": generation, "etag": new_fingerprint(), "updated": timestamp(call.core.now())}


def _first_policy(project: str) -> Policy:
    members = {"Owner": ("projectOwner", "projectEditor"), "Reader": ("projectViewer",)}
    return Policy(
        {
            (f"roles/storage.legacy{kind}{level}", f"{group}:{project}", ""): "google"
            for kind in ("Bucket", "Object")
            for level, groups in members.items()
            for group in groups
        }
    )


@method("storage:buckets.insert", "POST b", "project projection", BUCKET)
def insert(call: Call) -> Json:
    world, project, name = call.world, _named_project(call), call.body["name"]
    call.need("storage.buckets.create", f"projects/{project}")
    if not re.fullmatch(r"[a-z0-9][-a-z0-9_.]{1,61}[a-z0-9]", name) or name.startswith("goog") or "google" in name:
        raise bad_request(f"Invalid bucket name: '{name}'")
    body = without_empty(merged(DEFAULTS, call.body))
    location = body["location"].upper()
    if location.lower() not in (*REGIONS, "us", "eu", "asia"):
        raise bad_request("The specified location constraint is not valid.")
    check_labels(body.get("labels", {}))
    if name in world.buckets and world.buckets[name].project == project:
        message = "Your previous request to create the named bucket succeeded and you already own it."
        raise ApiError(409, "conflict", message)
    if name in world.buckets or matches_any(name, call.core.settings.foreign_buckets):
        message = "The requested bucket name is not available. The bucket namespace is shared by all users."
        raise ApiError(409, "conflict", message)
    now = timestamp(call.core.now())
    body |= {
        "id": name,
        "selfLink": f"https://www.googleapis.com/storage/v1/b/{name}",
        "projectNumber": world.project(project).number,
        "location": location,
        "locationType": "region" if "-" in location else "multi-region",
        "etag": new_fingerprint(),
        "timeCreated": now,
        "updated": now,
    }
    bucket = Bucket(name, project, body, world.birth(call.origin), call.origin, _first_policy(project))
    if body.get("hierarchicalNamespace", {}).get("enabled") and not bucket.uniform:
        raise bad_request("A hierarchical namespace needs uniform bucket-level access.")
    world.buckets[name] = bucket
    return body


@method("storage:buckets.get", "GET b/{bucket}", "projection")
def get(call: Call) -> Json:
    return bucket_for(call, "storage.buckets.get").body


@method("storage:buckets.list", "GET b", "project prefix maxResults pageToken projection")
def list_all(call: Call) -> Json:
    project, prefix = _named_project(call), call.query.get("prefix", "")
    call.need("storage.buckets.list", f"projects/{project}")
    own = [one for one in call.world.buckets.values() if one.project == project and one.name.startswith(prefix)]
    found, token = page(call, {one.name: one.body for one in own if call.core.visible(one.birth)}, "maxResults", 1000)
    return without_empty({"kind": "storage#buckets", "items": list(found.values()), "nextPageToken": token})


@method("storage:buckets.patch", "PATCH b/{bucket}", "ifMetagenerationMatch projection", CHANGEABLE)
def patch(call: Call) -> Json:
    bucket = bucket_for(call, "storage.buckets.update")
    _check_metageneration(call, bucket)
    body = without_empty(merged(DEFAULTS, merged(bucket.body, call.body)))
    check_labels(body.get("labels", {}))
    if policies.is_conditional(bucket.policy) and not body["iamConfiguration"]["uniformBucketLevelAccess"]["enabled"]:
        raise bad_request("Uniform bucket-level access cannot be disabled while the policy has conditions.")
    bucket.body = body
    _touch(call, bucket)
    return bucket.body


@method("storage:buckets.delete", "DELETE b/{bucket}", "ifMetagenerationMatch")
def delete(call: Call) -> Reply:
    bucket = bucket_for(call, "storage.buckets.delete")
    _check_metageneration(call, bucket)
    if bucket.objects or bucket.noncurrent:
        raise ApiError(409, "conflict", "The bucket you tried to delete is not empty.")
    del call.world.buckets[bucket.name]
    call.core.tell_backend("shares", lambda backend: backend.delete_volume(bucket.volume_id))
    return Reply(204)


def _show_policy(bucket: Bucket, version: int) -> Json:
    names = {"kind": "storage#policy", "resourceId": f"projects/_/buckets/{bucket.name}"}
    return names | policies.show(bucket.policy, version)


@method("storage:buckets.getIamPolicy", "GET b/{bucket}/iam", "optionsRequestedPolicyVersion")
def get_policy(call: Call) -> Json:
    bucket = bucket_for(call, "storage.buckets.getIamPolicy")
    return _show_policy(bucket, call.number("optionsRequestedPolicyVersion") or 1)


@method("storage:buckets.setIamPolicy", "PUT b/{bucket}/iam", body=policies.POLICY | {"kind": str, "resourceId": str})
def set_policy(call: Call) -> Json:
    bucket, bindings = bucket_for(call, "storage.buckets.setIamPolicy"), call.body.get("bindings", [])
    if not bucket.uniform and any("condition" in binding for binding in bindings):
        raise stale("To set IAM conditions in this bucket, uniform bucket-level access must be enabled.")
    public = any(member.startswith("all") for binding in bindings for member in binding.get("members", []))
    if public and bucket.body["iamConfiguration"]["publicAccessPrevention"] == "enforced":
        raise stale("allUsers and allAuthenticatedUsers are not allowed since public access prevention is enforced.")
    policies.replace(call.world, bucket.policy, call.body, call.origin, on_bucket=True)
    _touch(call, bucket)
    return _show_policy(bucket, 3)
