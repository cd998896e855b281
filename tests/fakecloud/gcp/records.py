"""What exists, as plain values. The core's lock guards all of them."""

import base64
import os
import time
from dataclasses import dataclass, field
from typing import Literal

from ..core import Birth
from .errors import Json

OPERATOR = "operator@example.com"
CLOUD_PLATFORM = "https://www.googleapis.com/auth/cloud-platform"
LINK_ROOT = "https://www.googleapis.com/compute/v1/"

# Who made it: a call, a test through the control routes, or Google of its own accord.
Origin = Literal["api", "planted", "google"]
# A role, a member, and a condition as JSON text or "".
Grant = tuple[str, str, str]


def new_number() -> str:
    return str(1 << 60 | int.from_bytes(os.urandom(7)))


def new_fingerprint() -> str:
    return base64.urlsafe_b64encode(os.urandom(8)).decode()


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03}Z"


def compute_timestamp(seconds: float) -> str:
    """Compute tells the time as in California."""
    return timestamp(seconds - 8 * 3600).replace("Z", "-08:00")


def link(path: str) -> str:
    return LINK_ROOT + path


def path_of(reference: str) -> str:
    return reference.removeprefix(LINK_ROOT)


def last_part(path: str) -> str:
    return path.rpartition("/")[2]


def region_of(zone: str) -> str:
    return zone.rpartition("-")[0]


@dataclass(eq=False)
class Policy:
    grants: dict[Grant, Origin] = field(default_factory=dict)
    etag: str = field(default_factory=new_fingerprint)


@dataclass(eq=False, repr=False)
class Resource:
    """One of Compute's. `body` is what `get` replies."""

    path: str  # projects/P/global/networks/N or projects/P/zones/Z/disks/N
    body: Json
    birth: Birth
    origin: Origin
    busy: bool = False  # being made or deleted
    uses: set[str] = field(default_factory=set)
    charges: dict[str, float] = field(default_factory=dict)  # by quota metric

    @property
    def name(self) -> str:
        return last_part(self.path)

    @property
    def project(self) -> str:
        return self.path.split("/")[1]

    @property
    def collection(self) -> str:
        return self.path.split("/")[-2]

    @property
    def scope(self) -> str:
        """global, regions/R or zones/Z"""
        return "/".join(self.path.split("/")[2:-2])

    @property
    def location(self) -> str:
        return last_part(self.scope)


@dataclass(eq=False, repr=False)
class Vm(Resource):
    number: int = 0  # unique among the VMs that exist
    image: str = ""
    preempted: bool = False
    deleting: bool = False
    turn: int = 0  # counts changes of state, so that one which was overtaken does nothing
    running_charges: dict[str, float] = field(default_factory=dict)
    token: "Token | None" = None

    @property
    def id(self) -> str:
        return str(self.body["id"])

    @property
    def powered(self) -> bool:
        return self.body["status"] in ("STAGING", "RUNNING")

    @property
    def market(self) -> str:
        return "spot" if self.body["scheduling"]["preemptible"] else "on-demand"

    @property
    def interface(self) -> Json:
        first: Json = self.body["networkInterfaces"][0]
        return first

    @property
    def external_address(self) -> str | None:
        return next((config.get("natIP") for config in self.interface.get("accessConfigs", [])), None)

    @property
    def account(self) -> str | None:
        return next((account["email"] for account in self.body.get("serviceAccounts", [])), None)

    @property
    def wire_address(self) -> str:
        """The backend's name for it, from the top of that network, as AWS fills it from the bottom."""
        return f"10.77.{254 - self.number // 256}.{self.number % 256}"

    @property
    def loopback_address(self) -> str:
        """A test that connects from here speaks as this VM."""
        return f"127.79.{self.number // 256 + 1}.{self.number % 256}"


@dataclass(eq=False)
class Account:
    email: str
    project: str
    body: Json
    birth: Birth
    origin: Origin
    policy: Policy = field(default_factory=Policy)
    keys: list[tuple[int, int]] = field(default_factory=list)  # modulus and exponent


@dataclass(eq=False)
class Secret:
    body: Json
    origin: Origin
    policy: Policy
    versions: list[bytes]


@dataclass(eq=False)
class Token:
    text: str
    caller: str  # as the log shows it
    account: Account | None  # None for the operator
    scopes: list[str]
    expires: float

    @property
    def email(self) -> str:
        return self.account.email if self.account else OPERATOR

    @property
    def member(self) -> str:
        return f"serviceAccount:{self.account.email}" if self.account else f"user:{OPERATOR}"


@dataclass(eq=False)
class Project:
    id: str
    number: str
    policy: Policy
    metadata: Json = field(default_factory=lambda: {"kind": "compute#metadata", "fingerprint": new_fingerprint()})
    metadata_origins: dict[str, Origin] = field(default_factory=dict)
    enabled: set[str] = field(default_factory=set)  # despite the setting

    @property
    def default_account(self) -> str:
        return f"{self.number}-compute@developer.gserviceaccount.com"

    def email_of(self, account: str) -> str:
        """The project example.com:lab gives lab.example.com."""
        return f"{account}@{'.'.join(reversed(self.id.split(':')))}.iam.gserviceaccount.com"


@dataclass(eq=False)
class StoredObject:
    body: Json
    content: bytes


@dataclass(eq=False)
class Bucket:
    name: str
    project: str
    body: Json
    birth: Birth
    origin: Origin
    policy: Policy
    objects: dict[str, StoredObject] = field(default_factory=dict)
    noncurrent: list[StoredObject] = field(default_factory=list)
    volume_id: str = field(default_factory=new_number)  # for gcsfuse

    @property
    def uniform(self) -> bool:
        return bool(self.body["iamConfiguration"]["uniformBucketLevelAccess"]["enabled"])


@dataclass(eq=False)
class FileSystem:
    """Filestore's or Managed Lustre's, or a share that a test planted."""

    service: str  # file, lustre or nfs
    path: str
    body: Json
    birth: Birth
    origin: Origin
    network: str | None  # None is in reach of every network
    address: str
    export: str
    through_connection: bool = False
    volume_id: str = field(default_factory=new_number)
