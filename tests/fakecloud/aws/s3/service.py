"""S3's REST protocol: which operation a request is, its checksums, and access to a bucket."""

import base64
import hashlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote
from xml.etree import ElementTree

from ...httpd import Reply, Request
from ..call import Call, resource_tags
from ..errors import ApiError, refusal
from ..markup import View, xml_reply
from ..policy import Context
from ..records import ACCOUNT, Bucket

NAMESPACE = "http://s3.amazonaws.com/doc/2006-03-01/"
Handler = Callable[[Call], Reply]

_DIGESTS: dict[str, Callable[[bytes], bytes] | None] = {
    "content-md5": lambda data: hashlib.md5(data).digest(),
    "x-amz-checksum-crc32": lambda data: zlib.crc32(data).to_bytes(4),
    "x-amz-checksum-sha1": lambda data: hashlib.sha1(data).digest(),
    "x-amz-checksum-sha256": lambda data: hashlib.sha256(data).digest(),
    # Accepted unverified: the standard library has neither.
    "x-amz-checksum-crc32c": None,
    "x-amz-checksum-crc64nvme": None,
}
_COMMON_HEADERS = {
    *_DIGESTS,
    "x-amz-checksum-mode",
    "x-amz-content-sha256",
    "x-amz-date",
    "x-amz-expected-bucket-owner",
    "x-amz-sdk-checksum-algorithm",
    "x-amz-security-token",
}


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    level: str  # service, bucket or object
    marker: str  # the query parameter that selects it
    accepts: frozenset[str]  # other query parameters, and headers
    needs_checksum: bool
    handler: Handler


def address(request: Request) -> tuple[str, str]:
    bucket, _, key = request.path[1:].partition("/")
    return unquote(bucket), unquote(key)


class S3Service:
    def __init__(self) -> None:
        self._operations: list[Operation] = []

    def operation(
        self, name: str, route: str, accepts: str = "", needs_checksum: bool = False
    ) -> Callable[[Handler], Handler]:
        """Register a handler for a route such as `PUT bucket?tagging`."""
        method, place = route.split()
        level, _, marker = place.partition("?")

        def register(handler: Handler) -> Handler:
            accepted = frozenset([marker, "x-id", *accepts.split()])
            self._operations.append(Operation(name, method, level, marker, accepted, needs_checksum, handler))
            return handler

        return register

    def _match(self, request: Request) -> Operation | None:
        bucket, key = address(request)
        level, names = "object" if key else "bucket" if bucket else "service", request.query.keys()
        for operation in self._operations:
            selected = not operation.marker or operation.marker in names
            if (
                (operation.method, operation.level) == (request.method, level)
                and selected
                and names <= operation.accepts
            ):
                return operation
        return None

    def identify(self, request: Request) -> tuple[str, bool]:
        operation = self._match(request)
        return operation.name if operation else "", "continuation-token" in request.query

    def run(self, call: Call) -> Callable[[], Reply]:
        request = call.request
        if not (operation := self._match(request)):
            raise refusal("s3", "action", f"fakecloud has no operation {request.method} {request.target}")
        for name in request.headers.keys() - _COMMON_HEADERS - operation.accepts:
            known = name.startswith("x-amz-meta-") and operation.name == "PutObject"
            if not known and name.startswith(("x-amz-", "if-", "transfer-encoding")):
                raise refusal("s3", "action", f"The header {name} implies functionality that is not implemented")
        _check_digests(request, operation.needs_checksum)
        reply = operation.handler(call)
        return lambda: reply

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        body = {"Code": error.code, "Message": error.message, "RequestId": request_id}
        return xml_reply("Error", body, status=error.status)


SERVICE = S3Service()


def _check_digests(request: Request, required: bool) -> None:
    given = _DIGESTS.keys() & request.headers.keys()
    if required and not given:
        raise ApiError("InvalidRequest", "Missing required header for this request: Content-MD5 or x-amz-checksum-*")
    algorithm = request.headers.get("x-amz-sdk-checksum-algorithm")
    if algorithm and f"x-amz-checksum-{algorithm.lower()}" not in given:
        raise ApiError("InvalidRequest", "x-amz-sdk-checksum-algorithm specified, but no matching x-amz-checksum-*")
    for name in given:
        digest = _DIGESTS[name]
        if digest and base64.b64encode(digest(request.body)).decode() != request.headers[name]:
            raise ApiError("BadDigest", f"The {name} you specified did not match the calculated checksum.")


def find_bucket(call: Call) -> Bucket:
    bucket = call.world.buckets.get(address(call.request)[0])
    if not bucket:
        raise ApiError("NoSuchBucket", "The specified bucket does not exist", 404)
    if bucket.region and bucket.region != call.region.name:
        message = "The bucket you are attempting to access must be addressed using the specified endpoint."
        raise ApiError("PermanentRedirect", message, 301, {"x-amz-bucket-region": bucket.region})
    if call.request.headers.get("x-amz-expected-bucket-owner", ACCOUNT) != ACCOUNT:
        raise refusal("s3", "denied", "Access Denied")
    return bucket


def authorize(call: Call, bucket: Bucket, action: str, key: str = "", context: Context | None = None) -> None:
    arn = call.global_arn("s3", f"{bucket.id}/{key}" if key else bucket.id)
    keys: Context = {"s3:ResourceAccount": ACCOUNT, **resource_tags("s3", bucket.tags), **(context or {})}
    call.authorize(f"s3:{action}", arn, keys, bucket.policy)


def read_xml(call: Call, root: str, *paths: str) -> ElementTree.Element:
    """The body without its namespace, if it has only elements at or above `paths`."""
    malformed = ApiError("MalformedXML", "The XML you provided was not well-formed or did not validate")
    try:
        document = ElementTree.fromstring(call.request.body)
    except ElementTree.ParseError:
        raise malformed from None

    def check(element: ElementTree.Element, above: str) -> None:
        element.tag = element.tag.removeprefix(f"{{{NAMESPACE}}}")
        here = f"{above}{element.tag}/"
        if not any(f"{root}/{path}/".startswith(here) for path in paths):
            raise malformed
        for child in element:
            check(child, here)

    check(document, "")
    return document


def result(root: str, view: View, item: str = "") -> Reply:
    return xml_reply(root, view, NAMESPACE, item)


def page_size(call: Call, name: str, most: int) -> int:
    text = call.request.query.get(name, str(most))
    if not text.isdecimal() or int(text) < 1:
        raise ApiError("InvalidArgument", f"{name} must be a positive integer")
    return min(int(text), most)
