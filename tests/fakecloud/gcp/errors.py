"""Google's two ways to refuse: at once, or inside an operation."""

from typing import Any

Json = dict[str, Any]

STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ALREADY_EXISTS",
    412: "FAILED_PRECONDITION",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
REASON_NAMES = {"failedPrecondition": "FAILED_PRECONDITION", "aborted": "ABORTED"}
# Only these two list a reason. The younger APIs name a status instead.
OLD_APIS = ("compute", "storage")
OPERATION_STATUSES = {
    "INTERNAL_ERROR": 503,
    "QUOTA_EXCEEDED": 403,
    "RESOURCE_ALREADY_EXISTS": 409,
    "RESOURCE_NOT_FOUND": 404,
    "VM_MIN_COUNT_NOT_REACHED": 503,
}


class ApiError(Exception):
    def __init__(self, status: int, reason: str, message: str, detail: str | None = None, **metadata: str) -> None:
        super().__init__(message)
        self.status, self.reason, self.message, self.detail, self.metadata = status, reason, message, detail, metadata

    def as_json(self, service: str) -> Json:
        error: Json = {"code": self.status, "message": self.message}
        if service in OLD_APIS:
            limits = self.reason in ("rateLimitExceeded", "quotaExceeded", "accessNotConfigured")
            domain = "usageLimits" if limits else "global"
            error["errors"] = [{"message": self.message, "domain": domain, "reason": self.reason}]
        if service not in OLD_APIS or self.detail:
            error["status"] = REASON_NAMES.get(self.reason) or STATUS_NAMES.get(self.status, "INTERNAL")
        if self.detail:
            info = {"reason": self.detail, "domain": "googleapis.com", "metadata": self.metadata}
            error["details"] = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", **info}]
        return {"error": error}


class OperationError(Exception):
    """The call is accepted, and its operation ends with this."""

    def __init__(self, code: str, message: str, *details: Json) -> None:
        super().__init__(message)
        self.code, self.message, self.details = code, message, details
        self.status = 503 if "POOL_EXHAUSTED" in code else OPERATION_STATUSES.get(code, 400)

    def as_json(self) -> Json:
        return {"code": self.code, "message": self.message} | ({"errorDetails": self.details} if self.details else {})


def bad_request(message: str) -> ApiError:
    return ApiError(400, "invalid", message)


def invalid(field: str, value: object, why: str) -> ApiError:
    return bad_request(f"Invalid value for field '{field}': '{value}'. {why}")


def unmodelled(what: str) -> ApiError:
    return bad_request(f"fakecloud does not model {what}")


def not_found(path: str) -> ApiError:
    return ApiError(404, "notFound", f"The resource '{path}' was not found")


def exists(path: str) -> ApiError:
    return ApiError(409, "alreadyExists", f"The resource '{path}' already exists")


def not_ready(path: str) -> ApiError:
    return ApiError(400, "resourceNotReady", f"The resource '{path}' is not ready")


def precondition(message: str) -> ApiError:
    return ApiError(400, "failedPrecondition", message)


def stale(message: str) -> ApiError:
    return ApiError(412, "conditionNotMet", message)
