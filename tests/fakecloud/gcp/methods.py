"""The table of methods, which the services' modules fill, and one call of such a method."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

from ..calls import Entry
from ..core import Core
from ..httpd import Reply, Request
from . import policies, shapes
from .errors import ApiError, Json, bad_request, invalid, unmodelled
from .records import Origin, Policy, Project, Token
from .shapes import Shape
from .world import World

# Where each service's paths begin here.
PREFIXES = {
    "/compute/v1/": "compute",
    "/compute/beta/": "compute",
    "/storage/v1/": "storage",
    "/upload/storage/v1/": "storage",
    **{
        f"/{name}/v1/": name
        for name in (
            "cloudbilling cloudresourcemanager file iam iamcredentials lustre secretmanager servicenetworking "
            "serviceusage"
        ).split()
    },
}
EVERY_METHOD_TAKES = ("alt", "fields", "prettyPrint")
READING_POSTS = ("wait", "getIamPolicy", "testIamPermissions", "generateAccessToken")
# The body of an upload.
MEDIA = object()

Handler = Callable[["Call"], Json | Reply]


@dataclass(frozen=True)
class Method:
    service: str
    action: str
    verb: str
    path: str
    parameters: tuple[str, ...]
    body: Shape | None
    run: Handler

    @property
    def mutates(self) -> bool:
        return self.verb != "GET" and not self.action.endswith(READING_POSTS)

    def match(self, path: str) -> dict[str, str] | None:
        found = re.fullmatch(self.path.replace("{", "(?P<").replace("}", ">[^/]+)"), path)
        return {name: unquote(text) for name, text in found.groupdict().items()} if found else None


METHODS: dict[tuple[str, str], list[Method]] = defaultdict(list)


def method(name: str, route: str, parameters: str = "", body: Shape | None = None) -> Callable[[Handler], Handler]:
    """Declares `service:collection.verb` at `VERB path`, with its query's parameters and the shape of its body."""
    (service, action), (verb, path) = name.split(":"), route.split()

    def declare(run: Handler) -> Handler:
        METHODS[service, verb].append(Method(service, action, verb, path, tuple(parameters.split()), body, run))
        return run

    return declare


def service_of(path: str) -> str | None:
    return next((service for prefix, service in PREFIXES.items() if path.startswith(prefix)), None)


def route(request: Request) -> tuple[Method, dict[str, str]] | None:
    prefix = next(prefix for prefix in PREFIXES if request.path.startswith(prefix))
    for candidate in METHODS[PREFIXES[prefix], request.method]:
        parts = candidate.match(request.path.removeprefix(prefix))
        if parts is not None and (candidate.body is MEDIA) == prefix.startswith("/upload/"):
            return candidate, parts
    return None


@dataclass
class Call:
    world: World
    method: Method
    parts: dict[str, str]
    request: Request
    entry: Entry
    token: Token
    origin: Origin = "api"

    def __post_init__(self) -> None:
        self.beta = self.request.path.startswith("/compute/beta/")
        self.query = self.request.query
        if unknown := self.query.keys() - {*EVERY_METHOD_TAKES, *self.method.parameters}:
            raise unmodelled(f"the parameter {min(unknown)!r} of {self.method.action}")
        if self.query.get("alt", "json") != "json" and self.method.action != "objects.get":
            raise unmodelled(f"alt={self.query['alt']} here")
        self.body = self._read_body()

    def _read_body(self) -> Json:
        shape, text = self.method.body, self.request.body
        if self.method.verb == "POST" and not self.request.headers.keys() & {"content-length", "transfer-encoding"}:
            raise ApiError(411, "lengthRequired", "POST requests require a Content-length header.")
        if shape is MEDIA:
            return {}
        if text and not self.request.headers.get("content-type", "").startswith("application/json"):
            raise bad_request("A body must be sent as application/json.")
        try:
            body: Json = json.loads(text or "{}")
        except ValueError:
            raise ApiError(400, "parseError", "Invalid JSON payload received.") from None
        shapes.check(body, shape or {}, "resource", self.beta, partial=self.method.verb == "PATCH")
        return body

    @property
    def core(self) -> Core:
        return self.world.core

    @property
    def project(self) -> Project:
        return self.world.project(self.parts["project"])

    def all_of(self, parameter: str) -> list[str]:
        return [value for name, value in parse_qsl(self.request.target.partition("?")[2]) if name == parameter]

    def flag(self, parameter: str) -> bool:
        value = self.query.get(parameter, "false").lower()
        if value not in ("true", "false"):
            raise invalid(parameter, value, "Expected true or false.")
        return value == "true"

    def number(self, parameter: str) -> int | None:
        value = self.query.get(parameter)
        if value is not None and not re.fullmatch(r"-?[0-9]+", value):
            raise invalid(parameter, value, "Expected a number.")
        return None if value is None else int(value)

    def may(self, permission: str, name: str, *own: Policy, project: str = "", more: Json | None = None) -> bool:
        """`name` is the resource's, as conditions see it. It names the project, unless that is given."""
        service = permission.partition(".")[0]
        parts = name.split("/")
        kind = "Project" if len(parts) == 2 else "Object" if "/objects/" in name else _singular(parts[-2])
        attributes = {
            "resource.name": name,
            "resource.service": f"{service}.googleapis.com",
            "resource.type": f"{service}.googleapis.com/{kind}",
        }
        attached = [self.world.project(project or parts[1]).policy, *own]
        return self.origin != "api" or policies.permits(
            self.world, self.token, permission, attached, attributes | (more or {})
        )

    def need(self, permission: str, name: str, *own: Policy, project: str = "", more: Json | None = None) -> None:
        if not self.may(permission, name, *own, project=project, more=more):
            raise self.denial(permission, name)

    def denial(self, permission: str, name: str) -> ApiError:
        if self.method.service == "compute":
            return ApiError(403, "forbidden", f"Required '{permission}' permission for '{name}'")
        message = f"Permission '{permission}' denied on resource '{name}' (or it may not exist)."
        if self.method.service == "storage":
            return ApiError(403, "forbidden", f"{self.token.email} does not have {permission} access. {message}")
        return ApiError(403, "forbidden", message, "IAM_PERMISSION_DENIED", permission=permission)

    def later(self, subject: object, state: str, finish: Callable[[], None]) -> None:
        """What is planted is there at once."""
        if self.origin == "api":
            self.core.pass_through(subject, state, finish)
        else:
            finish()


def _singular(collection: str) -> str:
    return collection[0].upper() + re.sub(r"(?<=ss)es$|s$", "", collection[1:].replace("ies", "y"))
