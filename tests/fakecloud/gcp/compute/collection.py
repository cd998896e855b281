"""What all of Compute's collections have in common: get, list, delete, names, links and references."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..errors import ApiError, Json, exists, invalid, not_found, not_ready, stale
from ..methods import Call, method
from ..records import Origin, Resource, compute_timestamp, link, new_fingerprint, new_number
from ..shapes import LABELS, Shape, check_labels, check_name, without_empty
from ..world import World
from . import quotas
from .listing import AGGREGATED_LIST, LIST, SCOPE_PATHS, SCOPES, aggregated, listed, scope_of
from .operations import operate, operating

Handler = Callable[[Call], Json]
ROOTS = r"https://(?:www|compute)\.googleapis\.com/compute/(?:v1|beta)/"


@dataclass(frozen=True)
class Collection:
    name: str  # as in methods and permissions
    kind: str
    scope: str  # global, region or zone
    shape: Shape
    in_paths: str = ""

    @property
    def segment(self) -> str:
        return self.in_paths or self.name

    @property
    def all(self) -> str:
        return f"projects/{{project}}/{SCOPE_PATHS[self.scope]}/{self.segment}"

    @property
    def one(self) -> str:
        return self.all + "/{name}"

    def path(self, call: Call, name: str) -> str:
        return f"projects/{call.project.id}/{scope_of(call)}/{self.segment}/{name}"

    def found(self, call: Call, verb: str) -> Resource:
        path = self.path(call, call.parts["name"])
        call.need(f"compute.{self.name}.{verb}", path)
        if not (resource := call.world.find(path)):
            raise not_found(path)
        return resource

    def settled(self, call: Call, verb: str) -> Resource:
        resource = self.found(call, verb)
        if resource.busy:
            raise not_ready(resource.path)
        return resource

    def new_path(self, call: Call, verb: str = "create") -> str:
        check_name(call.body["name"])
        path = self.path(call, call.body["name"])
        call.need(f"compute.{self.name}.{verb}", path)
        if len(call.body.get("description", "")) > 2048:
            raise invalid("resource.description", "...", "Must be at most 2048 characters long.")
        if call.world.find(path):
            raise exists(path)
        return path

    def describe(self, world: World, path: str, body: Json, origin: Origin) -> Json:
        """With the fields that Google fills in."""
        parts, made = path.split("/"), compute_timestamp(world.birth(origin).date)
        common = {"kind": f"compute#{self.kind}", "id": new_number(), "creationTimestamp": made, "name": parts[-1]}
        place = {} if self.scope == "global" else {self.scope: link("/".join(parts[:4]))}
        return without_empty(body) | common | place | {"selfLink": link(path)}

    def add(self, world: World, path: str, body: Json, origin: Origin, uses: Iterable[str] = ()) -> Resource:
        return world.add(Resource(path, self.describe(world, path, body, origin), world.birth(origin), origin), uses)

    def create(
        self, call: Call, path: str, body: Json, uses: Iterable[str] = (), charges: dict[str, float] | None = None
    ) -> Json:
        """The resource is there at once, but is not ready until its operation ends."""
        quotas.check(call.world, path, charges or {})
        resource = self.add(call.world, path, body, call.origin, uses)
        call.world.set_charges(resource, charges or {})
        resource.busy = True

        def finish() -> None:
            resource.busy = False

        return operate(call, path, finish)

    def inserting(self, parameters: str = "requestId") -> Callable[[Handler], Handler]:
        return operating(f"{self.name}.insert", f"POST {self.all}", parameters, self.shape)

    def serve_reads(self, has_aggregated: bool = True) -> None:
        fields = [key.rstrip("!?") for key in self.shape]

        def visible(call: Call) -> dict[str, list[Json]]:
            call.need(f"compute.{self.name}.list", f"projects/{call.project.id}")
            by_scope = defaultdict(list)
            for resource in call.world.table(call.project.id, self.segment).values():
                if call.core.visible(resource.birth):
                    by_scope[resource.scope].append(resource.body)
            return by_scope

        def list_one_scope(call: Call) -> Json:
            return listed(call, self.kind, visible(call)[scope_of(call)], fields)

        def list_all_scopes(call: Call) -> Json:
            by_scope = visible(call)
            scopes = list(dict.fromkeys([*by_scope, *SCOPES[self.scope]]))
            return aggregated(call, self.kind, scopes, by_scope.__getitem__, fields)

        method(f"compute:{self.name}.get", f"GET {self.one}")(lambda call: self.found(call, "get").body)
        method(f"compute:{self.name}.list", f"GET {self.all}", LIST)(list_one_scope)
        if has_aggregated:
            route = f"GET projects/{{project}}/aggregated/{self.segment}"
            method(f"compute:{self.name}.aggregatedList", route, AGGREGATED_LIST)(list_all_scopes)

    def deleting(self) -> Callable[[Handler], Handler]:
        return operating(f"{self.name}.delete", f"DELETE {self.one}")

    def serve_delete(self, release: Callable[[World, Resource], None] = lambda *_: None) -> None:
        """`release` gives back what the resource held."""

        @self.deleting()
        def delete(call: Call) -> Json:
            resource = self.settled(call, "delete")
            if blocker := blocker_of(call.world, resource):
                raise ApiError(400, "resourceInUseByAnotherResource", in_use(self.kind, resource.path, blocker))
            return remove(call, resource, release)

    def serve_set_labels(self, parameters: str = "requestId") -> None:
        @operating(
            f"{self.name}.setLabels",
            f"POST {self.one}/setLabels",
            parameters,
            {"labels": LABELS, "labelFingerprint": str},
        )
        def set_labels(call: Call) -> Json:
            resource = self.settled(call, "setLabels")
            check_labels(call.body.get("labels", {}))
            if call.body.get("labelFingerprint") != resource.body["labelFingerprint"]:
                raise stale("Labels fingerprint either invalid or resource labels have changed")
            resource.body = without_empty(resource.body | labelled(call.body.get("labels", {})))
            return operate(call, resource.path)


def labelled(labels: dict[str, str]) -> Json:
    return {"labels": dict(labels), "labelFingerprint": new_fingerprint() if labels else "42WmSpB8rSM="}


def blocker_of(world: World, resource: Resource) -> str | None:
    return next((user.path for user in world.users(resource.path) if user.origin != "google"), None)


def in_use(kind: str, path: str, blocker: str) -> str:
    return f"The {kind} resource '{path}' is already being used by '{blocker}'"


def remove(call: Call, resource: Resource, release: Callable[[World, Resource], None]) -> Json:
    resource.busy = True

    def finish() -> None:
        release(call.world, resource)
        call.world.remove(resource)

    return operate(call, resource.path, finish)


def resolve(call: Call, reference: str, segment: str, field: str) -> str:
    """A full or partial URL as a path from `projects/` on."""
    path = re.sub(f"^{ROOTS}", "", reference)
    found = re.fullmatch(rf"(?:projects/([^/]+)/)?((?:global|regions/[^/]+|zones/[^/]+)/{segment}/[^/]+)", path)
    if not found:
        raise invalid(field, reference, "The URL is malformed.")
    return f"projects/{call.world.project(found[1] or call.project.id).id}/{found[2]}"


def referenced(call: Call, reference: str, segment: str, field: str, permission: str = "") -> Resource:
    path = resolve(call, reference, segment, field)
    if permission:
        call.need(f"compute.{permission}", path)
    if not (resource := call.world.find(path)):
        raise not_found(path)
    if resource.busy:
        raise not_ready(path)
    return resource
