"""A refusal, and the words that each service has for the common ones."""

from typing import Literal


class ApiError(Exception):
    def __init__(self, code: str, message: str, status: int = 400, headers: dict[str, str] | None = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.status = status
        self.headers = headers or {}


Refusal = Literal["key", "signature", "skew", "expired", "denied", "throttled", "internal", "action"]

_QUERY: dict[Refusal, tuple[str, int]] = {
    "key": ("InvalidClientTokenId", 403),
    "signature": ("SignatureDoesNotMatch", 403),
    "skew": ("SignatureDoesNotMatch", 403),
    "expired": ("ExpiredToken", 403),
    "denied": ("AccessDenied", 403),
    "throttled": ("Throttling", 400),
    "internal": ("InternalFailure", 500),
    "action": ("InvalidAction", 400),
}
_WORDS: dict[str, dict[Refusal, tuple[str, int]]] = {
    "ec2": {
        "key": ("AuthFailure", 401),
        "signature": ("AuthFailure", 401),
        "skew": ("RequestExpired", 400),
        "expired": ("RequestExpired", 400),
        "denied": ("UnauthorizedOperation", 403),
        "throttled": ("RequestLimitExceeded", 503),
        "internal": ("InternalError", 500),
        "action": ("InvalidAction", 400),
    },
    "s3": {
        "key": ("InvalidAccessKeyId", 403),
        "signature": ("SignatureDoesNotMatch", 403),
        "skew": ("RequestTimeTooSkewed", 403),
        "expired": ("ExpiredToken", 400),
        "denied": ("AccessDenied", 403),
        "throttled": ("SlowDown", 503),
        "internal": ("InternalError", 500),
        "action": ("NotImplemented", 501),
    },
    "ssm": {
        "key": ("UnrecognizedClientException", 400),
        "signature": ("InvalidSignatureException", 400),
        "skew": ("InvalidSignatureException", 400),
        "expired": ("ExpiredTokenException", 400),
        "denied": ("AccessDeniedException", 400),
        "throttled": ("ThrottlingException", 400),
        "internal": ("InternalServerError", 500),
        "action": ("UnknownOperationException", 400),
    },
}
_WORDS["logs"] = _WORDS["fsx"] = _WORDS["secretsmanager"] = _WORDS["servicequotas"] = _WORDS["ssm"]
_WORDS["elasticfilesystem"] = {**_WORDS["ssm"], "denied": ("AccessDeniedException", 403)}


def refusal(service: str, why: Refusal, message: str) -> ApiError:
    code, status = _WORDS.get(service, _QUERY)[why]
    return ApiError(code, message, status)
