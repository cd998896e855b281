"""File systems, as plain values. `body` holds what a describe shows of their settings."""

from dataclasses import dataclass, field
from typing import Any

from ..records import Interface, Resource


@dataclass(eq=False, repr=False, kw_only=True)
class Described(Resource):
    state: str
    body: dict[str, Any]


@dataclass(eq=False, repr=False, kw_only=True)
class Efs(Described):
    kind = "efs-file-system"
    not_found = "FileSystemNotFound"


@dataclass(eq=False, repr=False, kw_only=True)
class MountTarget(Resource):
    kind = "mount-target"
    not_found = "MountTargetNotFound"
    system: Efs
    interface: Interface
    state: str = "available"


@dataclass(eq=False, repr=False, kw_only=True)
class AccessPoint(Resource):
    kind = "access-point"
    not_found = "AccessPointNotFound"
    system: Efs


@dataclass(eq=False, repr=False, kw_only=True)
class Server(Described):
    """What FSx serves from one interface."""

    interface: Interface
    dns_name: str
    protocol: str  # nfs or lustre
    exports: dict[str, str] = field(default_factory=dict)  # path to the backend's volume


@dataclass(eq=False, repr=False, kw_only=True)
class Fsx(Server):
    kind = "fsx-file-system"
    not_found = "FileSystemNotFound"


@dataclass(eq=False, repr=False, kw_only=True)
class FileCache(Server):
    kind = "file-cache"
    not_found = "FileCacheNotFound"


@dataclass(eq=False, repr=False, kw_only=True)
class FsxVolume(Described):
    kind = "fsx-volume"
    not_found = "VolumeNotFound"


@dataclass(eq=False, repr=False, kw_only=True)
class VirtualMachine(Described):
    kind = "storage-virtual-machine"
    not_found = "StorageVirtualMachineNotFound"


@dataclass(eq=False, repr=False, kw_only=True)
class Backup(Described):
    kind = "backup"
    not_found = "BackupNotFound"


@dataclass(eq=False, repr=False, kw_only=True)
class Association(Described):
    kind = "data-repository-association"
    not_found = "DataRepositoryAssociationNotFound"
