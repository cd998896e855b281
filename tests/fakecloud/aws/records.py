"""What exists, as plain values. The core's lock guards all of them."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network
from typing import Any, ClassVar, NamedTuple

from ..backend import PRIVATE_NETWORK
from ..core import ASSUMED, Birth
from .policy import Document

ACCOUNT = "123456789012"
Tags = dict[str, str]


class Partition(NamedTuple):
    name: str
    suffix: str
    iam_region: str


def partition_of(region: str) -> Partition:
    if region.startswith("cn-"):
        return Partition("aws-cn", "amazonaws.com.cn", "cn-north-1")
    if region.startswith("us-gov-"):
        return Partition("aws-us-gov", "amazonaws.com", "us-gov-west-1")
    return Partition("aws", "amazonaws.com", "us-east-1")


@dataclass(eq=False, repr=False, kw_only=True)
class Resource:
    kind: ClassVar[str]  # as in ARNs
    not_found: ClassVar[str]
    id: str
    birth: Birth = ASSUMED
    tags: Tags = field(default_factory=dict)


@dataclass(eq=False, repr=False, kw_only=True)
class Vpc(Resource):
    kind = "vpc"
    not_found = "InvalidVpcID.NotFound"
    network: IPv4Network = PRIVATE_NETWORK
    has_host_names: bool = True
    default_subnet: str | None = None  # with one, it is the default VPC


@dataclass(eq=False, repr=False, kw_only=True)
class Subnet(Resource):
    kind = "subnet"
    not_found = "InvalidSubnetID.NotFound"
    zone: str
    network: IPv4Network
    vpc: Vpc | None = None  # None: the region's first
    maps_public_address: bool = True


@dataclass(eq=False, repr=False, kw_only=True)
class Snapshot(Resource):
    kind = "snapshot"
    not_found = "InvalidSnapshot.NotFound"
    volume_id: str = "vol-ffffffff"
    size: int = 35
    description: str = ""
    state: str = "completed"


@dataclass(eq=False, repr=False, kw_only=True)
class PlacementGroup(Resource):
    kind = "placement-group"
    not_found = "InvalidPlacementGroup.Unknown"
    name: str


@dataclass(eq=False, repr=False, kw_only=True)
class Image(Resource):
    kind = "image"
    not_found = "InvalidAMIID.NotFound"
    name: str
    description: str | None = None
    architecture: str
    root_device: str
    size: int
    owner: str = ACCOUNT
    alias: str | None = None
    date: str = "2024-01-01T00:00:00.000Z"
    deprecated: bool = False
    state: str = "available"
    encrypted: bool = False
    launchers: list[dict[str, str]] = field(default_factory=list)

    @property
    def snapshot_id(self) -> str:
        return f"snap-{self.id[4:]}"


@dataclass(eq=False, repr=False, kw_only=True)
class KeyPair(Resource):
    """Known by its name."""

    kind = "key-pair"
    not_found = "InvalidKeyPair.NotFound"
    pair_id: str


class Rule(NamedTuple):
    protocol: str
    low: int | None
    high: int | None
    source: str  # a CIDR block, a group's id, or that of a prefix list, which is empty


@dataclass(eq=False, repr=False, kw_only=True)
class Group(Resource):
    kind = "security-group"
    not_found = "InvalidGroup.NotFound"
    name: str
    description: str
    rules: dict[Rule, str | None] = field(default_factory=dict)  # with their descriptions
    egress: dict[Rule, str | None] = field(default_factory=lambda: {Rule("-1", None, None, "0.0.0.0/0"): None})
    vpc: Vpc | None = None  # None: the region's first


@dataclass(eq=False, repr=False, kw_only=True)
class Template(Resource):
    kind = "launch-template"
    not_found = "InvalidLaunchTemplateId.NotFound"
    name: str
    creator: str
    versions: list[tuple[dict[str, Any], str | None]]  # data and description


@dataclass(eq=False, repr=False, kw_only=True)
class Interface(Resource):
    kind = "network-interface"
    not_found = "InvalidNetworkInterfaceID.NotFound"
    subnet: Subnet
    address: str
    groups: list[Group]
    wants_public: bool
    description: str = ""
    type: str = "interface"
    source_check: bool = True
    serves_storage: bool = False  # EFS or FSx holds it
    automatic_address: str | None = None
    elastic: "Address | None" = None
    instance: "Instance | None" = None
    attachment_id: str = ""
    device_index: int = 0
    card_index: int = 0
    delete_on_termination: bool = False

    @property
    def public_address(self) -> str | None:
        return self.elastic.address if self.elastic else self.automatic_address


@dataclass(eq=False, repr=False, kw_only=True)
class Address(Resource):
    kind = "elastic-ip"
    not_found = "InvalidAllocationID.NotFound"
    address: str
    interface: Interface | None = None
    association_id: str | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Volume(Resource):
    kind = "volume"
    not_found = "InvalidVolume.NotFound"
    zone: str
    options: dict[str, Any]  # by CreateVolume's names
    state: str = "available"  # or creating, attaching, attached, detaching
    instance: "Instance | None" = None
    device: str = ""
    delete_on_termination: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class Role(Resource):
    kind = "role"
    arn: str
    unique_id: str
    path: str
    trust: str
    description: str | None = None
    session_limit: int = 3600
    boundary: str | None = None
    inline: dict[str, str] = field(default_factory=dict)
    attached: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False, kw_only=True)
class Profile(Resource):
    kind = "instance-profile"
    arn: str
    unique_id: str
    path: str
    role: Role | None = None
    role_added: Birth = ASSUMED


@dataclass(eq=False, repr=False, kw_only=True)
class Instance(Resource):
    kind = "instance"
    not_found = "InvalidInstanceID.NotFound"
    region: str
    type: str
    image: Image
    subnet: Subnet
    market: str
    reservation: str
    launch_index: int
    client_token: str
    profile: Profile | None
    user_data: bytes
    options: dict[str, Any]  # by RunInstances' names
    started: float
    state: str = "pending"
    reason: tuple[str, str] | None = None
    interfaces: list[Interface] = field(default_factory=list)  # the primary first; none once terminated
    volumes: list[Volume] = field(default_factory=list)
    published: str = ""
    interruption: float | None = None  # the time in its Spot notice
    ailment: tuple[str, float] | None = None  # a failed check or a scheduled event, and its time
    credentials: "Credentials | None" = None

    @property
    def address(self) -> str | None:
        return self.interfaces[0].address if self.interfaces else None

    @property
    def public_address(self) -> str | None:
        return self.interfaces[0].public_address if self.interfaces else None

    @property
    def groups(self) -> list[Group]:
        return self.interfaces[0].groups if self.interfaces else []

    @property
    def role(self) -> Role | None:
        return self.profile.role if self.profile else None

    @property
    def powered(self) -> bool:
        return self.state in ("pending", "running")


class StoredObject(NamedTuple):
    data: bytes
    etag: str
    modified: float
    headers: dict[str, str]


@dataclass(eq=False, repr=False, kw_only=True)
class Bucket(Resource):
    kind = "bucket"
    region: str | None  # None: in whichever region asks
    policy: Document | None = None
    blocks_public_policy: bool = True
    objects: dict[str, StoredObject] = field(default_factory=dict)


class Credentials(NamedTuple):
    key: str
    secret: str
    token: str | None = None
    expires: float = float("inf")
    role: Role | None = None  # None: a user
    session: str = ""
    user: str = "operator"

    @property
    def caller(self) -> str:
        return f"role/{self.role.id}/{self.session}" if self.role else self.user
