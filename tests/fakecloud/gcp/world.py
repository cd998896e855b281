"""The state of all projects, under the core's lock."""

import os
import re
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..core import ASSUMED, Birth, Core
from ..settings import matches_any
from .errors import ApiError, Json
from .pools import Addresses, Numbers
from .records import (
    CLOUD_PLATFORM,
    OPERATOR,
    Account,
    Bucket,
    FileSystem,
    Origin,
    Policy,
    Project,
    Resource,
    Secret,
    Token,
    Vm,
    new_number,
    region_of,
)

R = TypeVar("R", bound=Resource)
# Loopback, so that the operator's side can reach an external address without a route.
EXTERNAL_RANGE = "127.78.0.0/16"
PROJECT_ID = r"(?:[-a-z0-9.]+:)?[a-z][-a-z0-9]{0,29}"


class World:
    def __init__(self, core: Core, furnish: Callable[["World", Project], None]) -> None:
        self.core = core
        self.projects: dict[str, Project] = {}
        self.accounts: dict[str, Account] = {}
        self.deleted_accounts: set[str] = set()  # as members of bindings
        self.tokens = {"testing": Token("testing", "operator", None, [CLOUD_PLATFORM], float("inf"))}
        self.buckets: dict[str, Bucket] = {}
        self.secrets: dict[str, Secret] = {}  # by name
        self.file_systems: dict[tuple[str, str], FileSystem] = {}  # by service and path
        self.connections: dict[str, Json] = {}  # by network
        self.peering_origins: dict[tuple[str, str], Origin] = {}  # by network and name
        self.long_operations: dict[tuple[str, str], Json] = {}  # by service and name
        self.by_request_id: dict[tuple[str, ...], Json] = {}
        self.bulk_requests: dict[str, deque[float]] = defaultdict(deque)
        self.bulk_operations: Counter[str] = Counter()
        self.usage: dict[tuple[str, str, str], float] = defaultdict(float)  # by project, region and metric
        self.subnet_addresses: dict[str, Addresses] = {}
        self.external_addresses = Addresses(EXTERNAL_RANGE)
        self.vm_numbers = Numbers(0, 50000)
        self.vms: dict[str, Vm] = {}  # by id
        self.vm_at: dict[str, Vm] = {}  # by the addresses that are unique across networks
        self.in_every_project: list[Callable[[Project], None]] = []
        self._furnish = furnish
        self._tables: dict[tuple[str, str], dict[str, Resource]] = defaultdict(dict)
        self._users: dict[str, dict[str, None]] = defaultdict(dict)

    def project(self, name: str) -> Project:
        """By id or number. An id exists from its first use."""
        if found := self.projects.get(name) or next((p for p in self.projects.values() if p.number == name), None):
            return found
        if not re.fullmatch(PROJECT_ID, name) or matches_any(name, self.core.settings.absent_projects):
            raise ApiError(404, "notFound", f"The resource 'projects/{name}' was not found")
        project = self.projects[name] = Project(name, str(10**11 + zlib.crc32(name.encode())), Policy())
        self.add_account(project.default_account, name, {"displayName": "Default compute service account"}, "google")
        project.policy.grants = {
            ("roles/owner", f"user:{OPERATOR}", ""): "google",
            ("roles/editor", f"serviceAccount:{project.default_account}", ""): "google",
        }
        self._furnish(self, project)
        for assume in self.in_every_project:
            assume(project)
        return project

    def birth(self, origin: Origin, iam: bool = False) -> Birth:
        return self.core.birth(iam) if origin == "api" else ASSUMED

    def add_account(self, email: str, project: str, given: Json, origin: Origin) -> Account:
        number = "10" + new_number()
        names = {"name": f"projects/{project}/serviceAccounts/{email}", "projectId": project, "email": email}
        body = given | names | {"uniqueId": number, "oauth2ClientId": number, "etag": "MDEwMjE5MjA="}
        self.accounts[email] = Account(email, project, body, self.birth(origin, iam=True), origin)
        return self.accounts[email]

    def known_account(self, email: str) -> Account | None:
        """As the other services see it, which is late."""
        account = self.accounts.get(email)
        return account if account and self.core.visible(account.birth, iam=True) else None

    def issue(self, caller: str, account: Account | None, scopes: list[str], seconds: float | None = None) -> Token:
        expires = self.core.now() + (seconds or self.core.settings.token_lifetime)
        token = Token("fake." + os.urandom(24).hex(), caller, account, scopes, expires)
        self.tokens[token.text] = token
        return token

    def serve_shares_at(self, address: str) -> None:
        self.core.tell_backend("shares", lambda backend: backend.serve_shares_at(address))

    def table(self, project: str, collection: str) -> dict[str, Resource]:
        return self._tables[project, collection]

    def everything(self) -> list[Resource]:
        return [resource for table in self._tables.values() for resource in table.values()]

    def find(self, path: str) -> Resource | None:
        parts = path.split("/")
        return self._tables[parts[1], parts[-2]].get(path)

    def at(self, path: str) -> Resource:
        """For what must be there, because something uses it."""
        found = self.find(path)
        assert found, path
        return found

    def add(self, resource: R, uses: Iterable[str] = ()) -> R:
        self.table(resource.project, resource.collection)[resource.path] = resource
        self.set_uses(resource, uses)
        return resource

    def remove(self, resource: Resource) -> None:
        """What Google made for it goes with it."""
        for user in self.users(resource.path):
            if user.origin == "google":
                self.remove(user)
        self.set_uses(resource, ())
        self.set_charges(resource, {})
        self.table(resource.project, resource.collection).pop(resource.path, None)

    def set_uses(self, resource: Resource, paths: Iterable[str]) -> None:
        wanted = set(paths)
        for path in resource.uses - wanted:
            del self._users[path][resource.path]
        for path in wanted:
            self._users[path][resource.path] = None
        resource.uses = wanted

    def users(self, path: str, collection: str | None = None) -> list[Resource]:
        paths = self._users.get(path, ())
        return [self.at(user) for user in paths if collection is None or f"/{collection}/" in user]

    def count_users(self, path: str) -> int:
        return len(self._users.get(path, ()))

    def set_charges(self, resource: Resource, charges: dict[str, float]) -> None:
        region = region_of(resource.location) if resource.scope.startswith("zones/") else resource.location
        for sign, amounts in ((-1, resource.charges), (1, charges)):
            for metric, amount in amounts.items():
                self.usage[resource.project, region, metric] += sign * amount
        resource.charges = charges
