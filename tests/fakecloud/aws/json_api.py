"""The protocols with JSON bodies: JSON 1.1, and REST. Parameters are declared as shapes.py explains."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

from ..httpd import Reply, Request
from .call import Call
from .errors import ApiError, refusal
from .shapes import Params, Shape, compiled

Handler = Callable[[Call, Params], dict[str, Any] | None]
_TYPES: dict[str, tuple[type, ...]] = {
    "#": (int,),
    "%": (int, float),
    "?": (bool,),
    "{": (dict,),
    "*": (dict,),
    "[": (list,),
}


def _check(value: Any, shape: Shape, path: str, code: str) -> None:
    if type(value) not in _TYPES.get(shape.kind, (str,)) or (
        shape.kind[0] == "=" and value not in shape.kind[1:].split("|")
    ):
        raise ApiError(code, f"Invalid value {value!r} for {path or 'the request'}")
    if shape.kind == "[":
        for item in value:
            _check(item, shape.members["item"], path, code)
    if shape.kind == "{":
        for name in value.keys() - shape.members.keys():
            raise ApiError(code, f"The member {path}.{name} is not recognized (or fakecloud does not model it)")
        for name in set(shape.required) - value.keys():
            raise ApiError(code, f"The request must contain the member {path}.{name}")
        for name, inner in value.items():
            _check(inner, shape.members[name], f"{path}.{name}", code)


def _parse(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        raise ApiError("SerializationException", "The body is not JSON") from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(inner) for name, inner in value.items() if inner is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


class JsonService:
    """`invalid` is the service's code for a request that does not fit its declaration."""

    CONTENT_TYPE = "application/x-amz-json-1.1"

    def __init__(self, name: str, prefix: str, invalid: str = "ValidationException") -> None:
        self._name = name
        self._prefix = prefix
        self._invalid = invalid
        self._actions: dict[str, tuple[str, Handler]] = {}

    def action(self, name: str, parameters: str = "") -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self._actions[name] = (parameters, handler)
            return handler

        return register

    def identify(self, request: Request) -> tuple[str, bool]:
        prefix, _, action = request.headers.get("x-amz-target", "").partition(".")
        return action if prefix == self._prefix else "", b'extToken":' in request.body

    def run(self, call: Call) -> Callable[[], Reply]:
        form = (call.request.method, call.request.path, call.request.headers.get("content-type"))
        if call.action not in self._actions or form != ("POST", "/", self.CONTENT_TYPE):
            raise refusal(self._name, "action", f"The operation '{call.action}' is not known in this form")
        return self._answer(call, _parse(call.request.body), 200)

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        body = json.dumps({"__type": error.code, "Message": error.message})
        return Reply(error.status, body.encode(), {"Content-Type": self.CONTENT_TYPE})

    def _answer(self, call: Call, params: Any, status: int) -> Callable[[], Reply]:
        parameters, handler = self._actions[call.action]
        _check(params, compiled(parameters), "", self._invalid)
        result = _without_nulls(handler(call, params) or {})
        body = b"" if status == 204 else json.dumps(result).encode()
        return lambda: Reply(status, body, {"Content-Type": self.CONTENT_TYPE})


class RestJsonService(JsonService):
    """A handler gets the members of the path, the query and the body as one. `prefix` starts every path."""

    CONTENT_TYPE = "application/json"

    def __init__(self, name: str, prefix: str, invalid: str) -> None:
        super().__init__(name, prefix, invalid)
        self._routes: dict[str, tuple[re.Pattern[str], int]] = {}

    def route(self, name: str, line: str, parameters: str = "", status: int = 200) -> Callable[[Handler], Handler]:
        """`line` is like "PUT file-systems/{FileSystemId}"."""
        pattern = re.sub(
            r"\{(\w+)\}", r"(?P<\1>[^/]+)", line.replace(" ", f" /{self._prefix}/" if self._prefix else " /")
        )
        self._routes[name] = (re.compile(pattern), status)
        return self.action(name, parameters)

    def identify(self, request: Request) -> tuple[str, bool]:
        line = f"{request.method} {request.path}"
        names = (name for name, (pattern, _) in self._routes.items() if pattern.fullmatch(line))
        return next(names, ""), bool(request.query.keys() & {"Marker", "NextToken"})

    def run(self, call: Call) -> Callable[[], Reply]:
        request = call.request
        pattern, status = self._routes.get(call.action, (None, 0))
        if not (pattern and (found := pattern.fullmatch(f"{request.method} {request.path}"))):
            raise refusal(self._name, "action", f"There is no operation {request.method} {request.path}")
        params = _parse(request.body or b"{}")
        members = compiled(self._actions[call.action][0]).members
        for name, value in parse_qsl(request.target.partition("?")[2], keep_blank_values=True):
            is_list = name in members and members[name].kind == "["
            params[name] = [*params.get(name, []), value] if is_list else value
        return self._answer(call, params | found.groupdict(), status)

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        body = json.dumps({"ErrorCode": error.code, "Message": error.message})
        return Reply(error.status, body.encode(), {"Content-Type": self.CONTENT_TYPE, "x-amzn-ErrorType": error.code})
