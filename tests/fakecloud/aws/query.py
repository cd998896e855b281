"""The query protocols: IAM's and STS's, and EC2's variant."""

from collections.abc import Callable
from urllib.parse import parse_qsl

from ..httpd import Reply, Request
from .call import Call
from .errors import ApiError, refusal
from .markup import View, xml_reply
from .shapes import Params, read_form

# A handler returns a function for what must happen outside the core's lock.
Handler = Callable[[Call, Params], View | Callable[[], View] | None]


def _pairs(request: Request) -> list[tuple[str, str]]:
    is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
    body = request.body.decode(errors="replace") if is_form else ""
    return [*request.query.items(), *parse_qsl(body, keep_blank_values=True)]


class QueryService:
    def __init__(self, name: str, version: str, namespace: str) -> None:
        self._name = name
        self._version = version
        self._namespace = namespace
        self._actions: dict[str, tuple[str, Handler]] = {}

    def action(self, name: str, parameters: str = "") -> Callable[[Handler], Handler]:
        """Register a handler; shapes.py explains `parameters`."""

        def register(handler: Handler) -> Handler:
            self._actions[name] = (parameters, handler)
            return handler

        return register

    def identify(self, request: Request) -> tuple[str, bool]:
        form = dict(_pairs(request))
        return form.get("Action", ""), "NextToken" in form or "Marker" in form

    def run(self, call: Call) -> Callable[[], Reply]:
        pairs = _pairs(call.request)
        form = dict(pairs)
        if len(form) != len(pairs):
            raise ApiError("MalformedQueryString", "A parameter is given twice")
        action, version = form.pop("Action", ""), form.pop("Version", "")
        if action not in self._actions or version != self._version or call.request.path != "/":
            raise refusal(self._name, "action", f"The action '{action}' is not valid for version '{version}'")
        parameters, handler = self._actions[action]
        result = handler(call, self.read(call, form, parameters))
        return lambda: self.reply(call, result() if callable(result) else result)

    def read(self, call: Call, form: dict[str, str], parameters: str) -> Params:
        return read_form(form, parameters, ec2=False)

    def reply(self, call: Call, view: View | None) -> Reply:
        body = {f"{call.action}Result": view, "ResponseMetadata": {"RequestId": call.id}}
        return xml_reply(f"{call.action}Response", body, self._namespace, "member")

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        detail = {"Type": "Sender" if error.status < 500 else "Receiver", "Code": error.code, "Message": error.message}
        body = {"Error": detail, "RequestId": request_id}
        return xml_reply("ErrorResponse", body, self._namespace, status=error.status)


class Ec2Service(QueryService):
    def read(self, call: Call, form: dict[str, str], parameters: str) -> Params:
        params = read_form(form, f"{parameters} DryRun?", ec2=True)
        call.dry_run = params.pop("DryRun", False)
        if call.action.startswith("Describe"):
            narrowed = params.keys() - {"IncludeDeprecated"}
            call.draw(f"{call.action}/{bool(narrowed)}", *((100, 20) if narrowed else (50, 10)))
        else:
            call.draw(call.action, *{"RunInstances": (5, 2), "CreateTags": (100, 10)}.get(call.action, (50, 5)))
        return params

    def reply(self, call: Call, view: View | None) -> Reply:
        body: View = {"requestId": call.id, **({"return": True} if view is None else view)}
        return xml_reply(f"{call.action}Response", body, self._namespace)

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        body = {"Errors": {"Error": {"Code": error.code, "Message": error.message}}, "RequestID": request_id}
        return xml_reply("Response", body, status=error.status)
