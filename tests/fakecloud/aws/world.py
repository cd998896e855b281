"""The account's whole state, under the core's lock."""

import base64
import hashlib
import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Network
from socket import inet_ntoa, socket
from typing import Any, TypeVar

from ..backend import PUBLIC_NETWORK
from ..core import Core
from .errors import ApiError
from .images import official_images
from .managed import MANAGED, NOTHING
from .policy import Document
from .records import (
    Bucket,
    Credentials,
    Group,
    Instance,
    Interface,
    Profile,
    Resource,
    Role,
    Rule,
    Subnet,
    Vpc,
    partition_of,
)

R = TypeVar("R", bound=Resource)


def new_id(prefix: str) -> str:
    return f"{prefix}-0{os.urandom(8).hex()}"


def new_iam_id(prefix: str) -> str:
    return prefix + base64.b32encode(os.urandom(10)).decode()


class Region:
    def __init__(self, name: str) -> None:
        self.name = name
        self.partition = partition_of(name)
        self.zones = [name + letter for letter in "abc"]
        self.by_token: dict[tuple[str, ...], tuple[dict[str, Any], Any]] = {}
        self._tables: dict[type, dict[str, Any]] = {}
        self.vpc = self.add(Vpc(id=new_id("vpc")))
        self.default_group = self.add(Group(id=new_id("sg"), name="default", description="default VPC security group"))
        self.default_group.rules[Rule("-1", None, None, self.default_group.id)] = None
        for image in official_images(name):
            self.add(image)

    def vpc_of(self, member: Subnet | Group) -> Vpc:
        return member.vpc or self.vpc

    def table(self, kind: type[R]) -> dict[str, R]:
        return self._tables.setdefault(kind, {})

    def add(self, resource: R) -> R:
        self.table(type(resource))[resource.id] = resource
        return resource

    def remove(self, resource: Resource) -> None:
        del self.table(type(resource))[resource.id]

    def everything(self) -> list[Resource]:
        return [resource for table in self._tables.values() for resource in table.values()]


@dataclass(eq=False)
class Session:
    token: str | None  # None once used
    instance: Instance
    port: int
    stream: socket | None = None


class World:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.regions: dict[str, Region] = {}
        self.in_every_region: list[Callable[[Region], None]] = []
        # IAM compares names without case, so these two are keyed in lower case.
        self.roles: dict[str, Role] = {}
        self.profiles: dict[str, Profile] = {}
        self.policies: dict[str, Document] = {}
        self.buckets: dict[str, Bucket] = {}
        self.credentials = {
            "testing": Credentials("testing", "testing"),
            "administrator": Credentials("administrator", "administrator", user="administrator"),
        }
        self.sessions: dict[str, Session] = {}
        self.token_levels: dict[tuple[str, str], tuple[float, float]] = {}
        # Across regions, since all instances share one network. None marks an Elastic IP that is not associated.
        self.addresses: dict[str, Interface | None] = {}
        self.unpublished: dict[str, threading.Event] = {}
        self._lowest_free: dict[IPv4Network, int] = {}  # keeps a large launch from being quadratic

    def region(self, name: str) -> Region:
        if name not in self.regions:
            self.regions[name] = Region(name)
            for furnish in self.in_every_region:
                furnish(self.regions[name])
        return self.regions[name]

    def instance(self, instance_id: str) -> Instance | None:
        tables = (region.table(Instance) for region in self.regions.values())
        return next((table[instance_id] for table in tables if instance_id in table), None)

    def instance_at(self, address: str) -> Instance | None:
        interface = self.addresses.get(address)
        return interface.instance if interface else None

    def policy(self, arn: str) -> Document | None:
        managed = re.fullmatch(r"arn:[\w-]+:iam::aws:policy/(.+)", arn)
        return MANAGED[managed[1]] if managed and managed[1] in MANAGED else self.policies.get(arn)

    def boundary_of(self, role: Role) -> Document | None:
        return (self.policy(role.boundary) or NOTHING) if role.boundary else None

    def issue(self, role: Role, session: str, seconds: float) -> Credentials:
        secret, token = (base64.b64encode(os.urandom(size)).decode() for size in (30, 121))
        issued = Credentials(new_iam_id("ASIA"), secret, token, self.core.now() + seconds, role, session)
        self.credentials[issued.key] = issued
        return issued

    def maps_public_address(self, subnet: Subnet) -> bool:
        return self.core.settings.public_ip_mapping.get(subnet.id, subnet.maps_public_address)

    def public_key(self, name: str) -> str:
        """Unless a test gave one: well formed, with a private half that nobody has."""
        blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + hashlib.sha256(name.encode()).digest()
        return self.core.settings.public_keys.get(name, f"ssh-ed25519 {base64.b64encode(blob).decode()} {name}")

    def free_addresses(self, network: IPv4Network, limit: int | None = None) -> list[str]:
        """Lowest first, so that a freed address is soon reused. AWS reserves the first four and the last."""
        found: list[str] = []
        first = self._lowest_free.get(network, int(network.network_address) + 4)
        for number in range(first, int(network.broadcast_address)):
            if len(found) == limit:
                break
            if (address := inet_ntoa(number.to_bytes(4))) not in self.addresses:
                if not found:
                    self._lowest_free[network] = number
                found.append(address)
        return found

    def release_address(self, address: str) -> None:
        self.addresses.pop(address, None)
        self._lowest_free.clear()

    def take_public_address(self, holder: Interface | None) -> str:
        for address in self.free_addresses(PUBLIC_NETWORK, 1):
            self.addresses[address] = holder
            return address
        raise ApiError("AddressLimitExceeded", "The maximum number of addresses has been reached.")
