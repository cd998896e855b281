"""Objects: whole uploads and downloads, with generations."""

import base64
import hashlib
import itertools
import time

from ...httpd import Reply
from ..errors import ApiError, Json, bad_request, stale, unmodelled
from ..methods import MEDIA, Call, method
from ..paging import page
from ..records import Bucket, StoredObject, timestamp
from ..shapes import without_empty
from .buckets import NOT_MET, bucket_for

ONE = "b/{bucket}/o/{object}"
# As large as Google's, which count microseconds.
_generations = itertools.count(int(time.time() * 1e6))


def _check_generation(call: Call, found: StoredObject | None) -> None:
    if call.number("ifGenerationMatch") not in (None, int(found.body["generation"]) if found else 0):
        raise stale(NOT_MET)


def _found(call: Call, permission: str) -> tuple[Bucket, StoredObject]:
    name, generation = call.parts["object"], call.query.get("generation")
    bucket = bucket_for(call, permission, name)
    versions = [bucket.objects.get(name), *(bucket.noncurrent if generation else [])]
    for one in versions:
        if one and one.body["name"] == name and generation in (None, one.body["generation"]):
            _check_generation(call, one)
            return bucket, one
    raise ApiError(404, "notFound", f"No such object: {bucket.name}/{name}")


def _retire(call: Call, bucket: Bucket, name: str) -> None:
    old = bucket.objects.pop(name)
    if bucket.body.get("versioning", {}).get("enabled"):
        old.body["timeDeleted"] = timestamp(call.core.now())
        bucket.noncurrent.append(old)


@method("storage:objects.insert", "POST b/{bucket}/o", "uploadType name ifGenerationMatch", MEDIA)
def insert(call: Call) -> Json:
    name, content = call.query.get("name", ""), call.request.body
    if call.query.get("uploadType") != "media":
        raise unmodelled("any uploadType but media")
    if not 0 < len(name.encode()) <= 1024 or name in (".", "..") or "\n" in name or "\r" in name:
        raise bad_request(f"The specified object name is not valid: {name!r}")
    bucket = bucket_for(call, "storage.objects.create", name)
    _check_generation(call, bucket.objects.get(name))
    if name in bucket.objects:
        bucket_for(call, "storage.objects.delete", name)  # to overwrite is to delete
        _retire(call, bucket, name)
    generation, now = str(next(_generations)), timestamp(call.core.now())
    body = {
        "kind": "storage#object",
        "id": f"{bucket.name}/{name}/{generation}",
        "name": name,
        "bucket": bucket.name,
        "generation": generation,
        "metageneration": "1",
        "contentType": call.request.headers.get("content-type", "application/octet-stream"),
        "storageClass": bucket.body["storageClass"],
        "size": str(len(content)),
        "md5Hash": base64.b64encode(hashlib.md5(content).digest()).decode(),
        "etag": base64.b64encode(generation.encode()).decode(),
        "timeCreated": now,
        "updated": now,
    }
    bucket.objects[name] = StoredObject(body, content)
    return body


@method("storage:objects.get", f"GET {ONE}", "generation ifGenerationMatch ifGenerationNotMatch projection")
def get(call: Call) -> Json | Reply:
    _, found = _found(call, "storage.objects.get")
    if call.query.get("ifGenerationNotMatch") == found.body["generation"]:
        return Reply(304)
    if call.query.get("alt", "json") == "json":
        return found.body
    if call.query["alt"] != "media" or "range" in call.request.headers:
        raise unmodelled("ranges, or any alt but json and media")
    headers = {
        "Content-Type": found.body["contentType"],
        "ETag": found.body["etag"],
        "x-goog-generation": found.body["generation"],
        "x-goog-metageneration": "1",
        "x-goog-hash": f"md5={found.body['md5Hash']}",
    }
    return Reply(200, found.content, headers)


@method("storage:objects.list", "GET b/{bucket}/o", "prefix delimiter versions maxResults pageToken projection")
def list_all(call: Call) -> Json:
    prefix, delimiter = call.query.get("prefix", ""), call.query.get("delimiter", "")
    bucket = bucket_for(call, "storage.objects.list", more={"storage.googleapis.com/objectListPrefix": prefix})
    entries: dict[str, Json | str] = {}
    for one in [*bucket.objects.values(), *(bucket.noncurrent if call.flag("versions") else [])]:
        name = one.body["name"]
        if name.startswith(prefix) and delimiter and delimiter in name[len(prefix) :]:
            folder = name[: name.index(delimiter, len(prefix)) + len(delimiter)]
            entries[folder] = folder
        elif name.startswith(prefix):
            entries[f"{name}\0{one.body['generation']}"] = one.body
    found, token = page(call, entries, "maxResults", 1000)
    items = [entry for entry in found.values() if isinstance(entry, dict)]
    folders = [entry for entry in found.values() if isinstance(entry, str)]
    return without_empty({"kind": "storage#objects", "items": items, "prefixes": folders, "nextPageToken": token})


@method("storage:objects.delete", f"DELETE {ONE}", "generation ifGenerationMatch")
def delete(call: Call) -> Reply:
    bucket, found = _found(call, "storage.objects.delete")
    if found in bucket.noncurrent:
        bucket.noncurrent.remove(found)
    elif "generation" in call.query:
        del bucket.objects[found.body["name"]]
    else:
        _retire(call, bucket, found.body["name"])
    return Reply(204)
