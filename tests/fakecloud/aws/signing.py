"""Verifies Signature Version 4."""

import hashlib
import hmac
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote, unquote_to_bytes

from ..httpd import Request
from .errors import ApiError, refusal

TOLERATED_SKEW = 300
_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\d{8})/([a-z0-9-]+)/([a-z0-9-]+)/aws4_request,"
    r" ?SignedHeaders=([a-z0-9;_-]+), ?Signature=([0-9a-f]{64})"
)


@dataclass(frozen=True)
class Signature:
    key: str
    day: str
    region: str
    service: str
    headers: str
    digest: str


def signature_of(request: Request) -> Signature | None:
    found = _AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
    return Signature(*found.groups()) if found else None


def verify(request: Request, signature: Signature, secret: str, now: float) -> None:
    service, stamp = signature.service, request.headers.get("x-amz-date", "")
    try:
        signed_at = datetime.fromisoformat(stamp).astimezone(UTC).timestamp()
    except ValueError:
        raise refusal(service, "signature", "X-Amz-Date is missing or malformed") from None
    if not re.fullmatch(signature.day + r"T\d{6}Z", stamp):
        raise refusal(service, "signature", "The date in the credential scope does not match X-Amz-Date")

    names = signature.headers.split(";")
    must_sign = {"host", *(name for name in request.headers if name.startswith("x-amz-"))}
    if names != sorted(names) or not must_sign <= set(names) <= request.headers.keys():
        raise refusal(service, "signature", f"SignedHeaders must be sorted, present, and cover {sorted(must_sign)}")
    headers = "".join(f"{name}:{' '.join(request.headers[name].split())}\n" for name in names)
    path = quote(unquote_to_bytes(request.path)) if service == "s3" else quote(request.path)
    lines = [request.method, path, _canonical_query(request), headers, signature.headers, _payload(request, service)]
    canonical = "\n".join(lines)

    scope = [signature.day, signature.region, service, "aws4_request"]
    digest = hashlib.sha256(canonical.encode("latin-1")).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in (*scope, f"AWS4-HMAC-SHA256\n{stamp}\n{'/'.join(scope)}\n{digest}"):
        key = hmac.digest(key, part.encode(), "sha256")
    if key.hex() != signature.digest:
        raise refusal(service, "signature", f"The signature does not match. The canonical request was:\n{canonical}")
    if abs(now - signed_at) > TOLERATED_SKEW:
        raise refusal(service, "skew", f"Signature expired: {stamp} is more than 5 min. from the current time")


def _canonical_query(request: Request) -> str:
    pairs = (pair.partition("=")[::2] for pair in request.target.partition("?")[2].split("&") if pair)
    encoded = sorted([quote(unquote_to_bytes(part.replace("+", " ")), safe="") for part in pair] for pair in pairs)
    return "&".join("=".join(pair) for pair in encoded)


def _payload(request: Request, service: str) -> str:
    claimed = request.headers.get("x-amz-content-sha256")
    if service == "s3" and claimed == "UNSIGNED-PAYLOAD":
        return claimed
    actual = hashlib.sha256(request.body).hexdigest()
    if service == "s3" and claimed is None:
        raise ApiError("InvalidRequest", "Missing required header for this request: x-amz-content-sha256")
    if service == "s3" and claimed != actual:
        raise ApiError("XAmzContentSHA256Mismatch", "The provided 'x-amz-content-sha256' does not match the body")
    return actual
