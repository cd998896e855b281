"""Objects, with conditional reads and writes."""

import hashlib
import re
from urllib.parse import quote

from ...httpd import Reply, http_date
from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..records import StoredObject
from .service import SERVICE, address, authorize, find_bucket, page_size, read_xml, result


def stored(data: bytes, now: float, headers: dict[str, str]) -> StoredObject:
    kept = {name: value for name, value in headers.items() if name.startswith("x-amz-meta-")}
    kept["Content-Type"] = headers.get("content-type", "binary/octet-stream")
    return StoredObject(data, f'"{hashlib.md5(data).hexdigest()}"', now, kept)


def _no_such_key() -> ApiError:
    return ApiError("NoSuchKey", "The specified key does not exist.", 404)


def _precondition_failed() -> ApiError:
    return ApiError("PreconditionFailed", "At least one of the pre-conditions you specified did not hold", 412)


def _names(condition: str, found: StoredObject) -> bool:
    return condition == "*" or condition.strip('"') == found.etag.strip('"')


def _check_if_match(call: Call, found: StoredObject | None) -> None:
    if (condition := call.request.headers.get("if-match")) is not None:
        if not found:
            raise _no_such_key()
        if not _names(condition, found):
            raise _precondition_failed()


@SERVICE.operation("PutObject", "PUT object", "if-match if-none-match x-amz-server-side-encryption")
def put_object(call: Call) -> Reply:
    bucket, key, headers = find_bucket(call), address(call.request)[1], call.request.headers
    authorize(call, bucket, "PutObject", key)
    if "content-length" not in headers:
        raise ApiError("MissingContentLength", "You must provide the Content-Length HTTP header.", 411)
    if len(key.encode()) > 1024:
        raise ApiError("KeyTooLongError", "Your key is too long")
    if "if-match" in headers:
        authorize(call, bucket, "GetObject", key)
    if headers.get("if-none-match", "*") != "*" or headers.get("if-match") == "*":
        raise ApiError("NotImplemented", "On a write, If-None-Match takes only * and If-Match only an ETag", 501)
    _check_if_match(call, bucket.objects.get(key))
    if "if-none-match" in headers and key in bucket.objects:
        raise _precondition_failed()
    bucket.objects[key] = stored(call.request.body, call.world.core.now(), headers)
    return Reply(headers={"ETag": bucket.objects[key].etag})


@SERVICE.operation("GetObject", "GET object", "if-match if-none-match")
@SERVICE.operation("HeadObject", "HEAD object", "if-match if-none-match")
def get_object(call: Call) -> Reply:
    bucket, key, asked = find_bucket(call), address(call.request)[1], call.request.headers
    authorize(call, bucket, "GetObject", key)
    if not (found := bucket.objects.get(key)):
        authorize(call, bucket, "ListBucket")  # only those who may list learn that a key is missing
        raise _no_such_key()
    _check_if_match(call, found)
    headers = {**found.headers, "ETag": found.etag, "Last-Modified": http_date(found.modified)}
    if "if-none-match" in asked and _names(asked["if-none-match"], found):
        return Reply(304, headers=headers)
    if span := re.fullmatch(r"bytes=([0-9]+)-([0-9]*)", asked.get("range", "")):
        size = len(found.data)
        first, last = int(span[1]), min(int(span[2] or size), size - 1)
        if first > last:
            raise ApiError("InvalidRange", "The requested range is not satisfiable", 416)
        return Reply(206, found.data[first : last + 1], {**headers, "Content-Range": f"bytes {first}-{last}/{size}"})
    return Reply(200, found.data, headers)


@SERVICE.operation("DeleteObject", "DELETE object", "if-match")
def delete_object(call: Call) -> Reply:
    bucket, key = find_bucket(call), address(call.request)[1]
    authorize(call, bucket, "DeleteObject", key)
    _check_if_match(call, bucket.objects.get(key))
    bucket.objects.pop(key, None)
    return Reply(204)


@SERVICE.operation("DeleteObjects", "POST bucket?delete", needs_checksum=True)
def delete_objects(call: Call) -> Reply:
    bucket, body = find_bucket(call), read_xml(call, "Delete", "Object/Key", "Quiet")
    keys = [element.findtext("Key") or "" for element in body.findall("Object")]
    if not 1 <= len(keys) <= 1000 or not all(keys):
        raise ApiError("MalformedXML", "A request names between 1 and 1000 keys")
    deleted, errors = [], []
    for key in keys:
        try:
            authorize(call, bucket, "DeleteObject", key)
        except ApiError as error:
            errors.append({"Key": key, "Code": error.code, "Message": error.message})
        else:
            bucket.objects.pop(key, None)
            deleted.append({"Key": key})
    quiet = body.findtext("Quiet") == "true"
    return result("DeleteResult", {"Deleted": () if quiet else tuple(deleted), "Error": tuple(errors)})


@SERVICE.operation(
    "ListObjectsV2", "GET bucket?list-type", "prefix delimiter max-keys continuation-token start-after encoding-type"
)
def list_objects(call: Call) -> Reply:
    bucket, query = find_bucket(call), call.request.query
    authorize(call, bucket, "ListBucket", context={"s3:prefix": query["prefix"]} if "prefix" in query else {})
    if query["list-type"] != "2" or query.get("encoding-type", "url") != "url":
        raise ApiError("InvalidArgument", "list-type must be 2, and encoding-type url")
    prefix, delimiter = query.get("prefix", ""), query.get("delimiter", "")
    entries: dict[str, StoredObject | None] = {}  # None for a common prefix
    for key, found in bucket.objects.items():
        if key.startswith(prefix) and key > query.get("start-after", ""):
            cut = key.find(delimiter, len(prefix)) if delimiter else -1
            entries[key if cut < 0 else key[: cut + len(delimiter)]] = found if cut < 0 else None
    size = page_size(call, "max-keys", 1000)
    page, token = call.page(entries.items(), lambda entry: entry[0], query.get("continuation-token"), size)

    def shown(text: str) -> str:
        return quote(text) if "encoding-type" in query else text

    def content(key: str, found: StoredObject) -> View:
        when = timestamp(found.modified)
        return {"Key": shown(key), "LastModified": when, "ETag": found.etag, "Size": len(found.data)}

    view = {
        "Name": bucket.id,
        "Prefix": shown(prefix),
        "Delimiter": shown(delimiter) or None,
        "EncodingType": query.get("encoding-type"),
        "MaxKeys": size,
        "KeyCount": len(page),
        "IsTruncated": token is not None,
        "NextContinuationToken": token,
        "Contents": tuple(content(key, found) for key, found in page if found),
        "CommonPrefixes": tuple({"Prefix": shown(key)} for key, found in page if not found),
    }
    return result("ListBucketResult", view)
