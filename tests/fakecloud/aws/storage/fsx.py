"""FSx. Lustre can be made and changed; OpenZFS, ONTAP and File Cache only exist by assumption."""

import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

from ...core import ASSUMED, Birth
from ..call import Call, request_tags, resource_tags
from ..ec2.groups import groups_admit
from ..errors import ApiError
from ..json_api import JsonService
from ..records import ACCOUNT, Group, Subnet, Tags
from ..shapes import Params
from ..tagging import merge_tags, read_tags
from ..world import Region, World, new_id
from .common import TAGS, bad_request, close_interface, drop_files, find, open_interface, tag_list
from .records import Association, Backup, Described, FileCache, Fsx, FsxVolume, Server, VirtualMachine

SERVICE = JsonService("fsx", "AWSSimbaAPIService_v20180301", "BadRequest")
D = TypeVar("D", bound=Described)
View = dict[str, Any]

CHANGEABLE = (
    "WeeklyMaintenanceStartTime DailyAutomaticBackupStartTime AutomaticBackupRetentionDays# PerUnitStorageThroughput# "
    "AutoImportPolicy=NONE|NEW|NEW_CHANGED|NEW_CHANGED_DELETED DataCompressionType=NONE|LZ4"
)
CREATION = (
    f"ClientRequestToken SubnetIds![] SecurityGroupIds[] Tags{TAGS} StorageType=SSD|HDD StorageCapacity# KmsKeyId "
    f"FileSystemTypeVersion LustreConfiguration{{{CHANGEABLE} ImportPath ExportPath ImportedFileChunkSize# "
    "DeploymentType=SCRATCH_1|SCRATCH_2|PERSISTENT_1|PERSISTENT_2 CopyTagsToBackups? DriveCacheType=NONE|READ}"
)
EVENTS = "{Events[=NEW|CHANGED|DELETED]}"
LINK = f"ImportedFileChunkSize# S3{{AutoImportPolicy{EVENTS} AutoExportPolicy{EVENTS}}}"
REPOSITORY_MEMBERS = ("ImportPath", "ExportPath", "ImportedFileChunkSize", "AutoImportPolicy")
ARN_TYPES: dict[type[Described], str] = {Fsx: "file-system", Association: "association", FileCache: "file-cache"}


def _arn(call: Call, resource: Described) -> str:
    return call.arn("fsx", f"{ARN_TYPES.get(type(resource), resource.kind)}/{resource.id}")


def _permit(call: Call, resource: D, tags: Tags | None = None) -> D:
    context = {**resource_tags("fsx", resource.tags), **request_tags(tags or {})}
    call.authorize(f"fsx:{call.action}", _arn(call, resource), context)
    return resource


def _permit_creation(call: Call, params: Params, kind: type[Described]) -> Tags:
    tags = read_tags("fsx", params.get("Tags", []))
    for action in (call.action, "TagResource") if tags else (call.action,):
        call.authorize(f"fsx:{action}", call.arn("fsx", f"{ARN_TYPES[kind]}/*"), request_tags(tags))
    return tags


def _view(call: Call, resource: Described) -> View:
    view = {**resource.body, "Lifecycle": resource.state, "CreationTime": resource.birth.date}
    if isinstance(resource, Fsx | Association):
        view.update(ResourceARN=_arn(call, resource), Tags=tag_list(resource.tags) or None)
    if isinstance(resource, Server):
        view.update(OwnerId=ACCOUNT, VpcId=call.region.vpc.id, SubnetIds=[resource.interface.subnet.id])
        view["NetworkInterfaceIds"] = [resource.interface.id]
        view["DNSName"] = None if view.get("FileSystemType") == "ONTAP" else resource.dns_name
    return view


def _once(call: Call, params: Params, make: Callable[[], D]) -> D:
    """A token gives the resource as it is now, even a deleted one."""
    token = params.get("ClientRequestToken") or os.urandom(8).hex()
    if not re.fullmatch(r"[\w.-]{1,63}", token):
        raise bad_request("A token has at most 63 letters, digits and _.-")
    key = ("fsx", call.action, token)
    if key not in call.region.by_token:
        call.region.by_token[key] = (params, make())
    result: D
    first, result = call.region.by_token[key]
    if first != params:
        raise ApiError("IncompatibleParameterError", "The token was used with other parameters")
    return result


def _make_available(call: Call, resource: Described) -> None:
    def finish() -> None:
        resource.state = "AVAILABLE"

    call.world.core.pass_through(resource, "creating", finish)


def _listing(call: Call, params: Params, kind: type[D], ids: str) -> tuple[list[View], str | None]:
    call.authorize(f"fsx:{call.action}", "*")
    found = [find(call, kind, one) for one in params[ids]] if ids in params else [*call.region.table(kind).values()]
    for one in params.get("Filters", []):
        found = [resource for resource in found if resource.body["FileSystemId"] in one["Values"]]
    page, token = call.page(found, lambda resource: resource.id, params.get("NextToken"), None)
    return [_view(call, resource) for resource in page], token


def open_file_system(
    world: World,
    region: Region,
    system_id: str,
    subnet: Subnet,
    groups: list[Group],
    body: View,
    birth: Birth = ASSUMED,
) -> Fsx:
    about = f"[Do not detach or untag] Amazon FSx network interface for {system_id}"
    system = Fsx(
        id=system_id,
        birth=birth,
        state="AVAILABLE",
        body={**body, "FileSystemId": system_id},
        interface=open_interface(world, region, subnet, groups, about, birth),
        dns_name=f"{system_id}.fsx.{region.name}.{region.partition.suffix}",
        protocol="lustre" if body["FileSystemType"] == "LUSTRE" else "nfs",
    )
    if lustre := body.get("LustreConfiguration"):
        lustre["MountName"] = "fsx" if lustre["DeploymentType"] == "SCRATCH_1" else os.urandom(4).hex()
        system.exports["/" + lustre["MountName"]] = system_id
    return region.add(system)


def _check_bucket(call: Call, path: str, code: str) -> None:
    name = path.removeprefix("s3://").partition("/")[0]
    if not path.startswith("s3://") or name not in call.world.buckets:
        raise ApiError(code, f"Amazon FSx is unable to validate access to the S3 bucket of '{path}'")


def _check_lustre(body: View) -> None:
    lustre, size = body["LustreConfiguration"], body.get("StorageCapacity", 0)
    deployment, rate = lustre["DeploymentType"], lustre.get("PerUnitStorageThroughput")
    is_hdd, is_persistent = body["StorageType"] == "HDD", deployment.startswith("PERSISTENT")
    rates = (12, 40) if is_hdd else (50, 100, 200) if deployment == "PERSISTENT_1" else (125, 250, 500, 1000)
    if rate not in (rates if is_persistent else (None,)):
        raise ApiError("InvalidPerUnitStorageThroughput", f"{deployment} cannot have the throughput {rate}")
    step = (6000 if rate == 12 else 1800) if is_hdd else 3600 if deployment == "SCRATCH_1" else 2400
    if not size or (size % step and (is_hdd or size not in (1200, 2400))):
        raise bad_request(f"Invalid storage capacity: {size}")
    if is_hdd != ("DriveCacheType" in lustre):
        raise bad_request("HDD storage, and no other, needs a DriveCacheType")
    backups = lustre.keys() & {"AutomaticBackupRetentionDays", "DailyAutomaticBackupStartTime", "CopyTagsToBackups"}
    if not is_persistent and (backups or "KmsKeyId" in body):
        raise bad_request("A scratch file system takes no backups and no key")
    if body["FileSystemTypeVersion"] not in ("2.10", "2.12", "2.15"):
        raise bad_request("Invalid FileSystemTypeVersion")


def _create(call: Call, params: Params, base: View) -> View:
    def make() -> Fsx:
        tags = _permit_creation(call, params, Fsx)
        if len(params["SubnetIds"]) != 1:
            raise bad_request("Lustre takes exactly one subnet")
        subnet = find(call, Subnet, params["SubnetIds"][0], "InvalidNetworkSettings")
        groups = [find(call, Group, one, "InvalidNetworkSettings") for one in params.get("SecurityGroupIds", [])]
        groups = groups or [call.region.default_group]
        if not all(call.world.core.visible(group.birth) for group in groups) or not groups_admit(
            groups, str(subnet.network[-2]), groups, 988
        ):
            raise ApiError("InvalidNetworkSettings", "The security groups do not permit Lustre traffic on port 988")
        given = ("StorageType", "StorageCapacity", "KmsKeyId", "FileSystemTypeVersion")
        body = {**base, **{name: params[name] for name in given if name in params}}
        lustre = body["LustreConfiguration"] = {**base["LustreConfiguration"], **params.get("LustreConfiguration", {})}
        if link := {name: lustre.pop(name) for name in REPOSITORY_MEMBERS if name in lustre}:
            _check_bucket(call, link.get("ImportPath", ""), "InvalidImportPath")
            lustre["DataRepositoryConfiguration"] = link
        body.setdefault("FileSystemTypeVersion", "2.12" if lustre["DeploymentType"] == "PERSISTENT_2" else "2.10")
        _check_lustre(body)
        system = open_file_system(call.world, call.region, new_id("fs"), subnet, groups, body, call.world.core.birth())
        system.tags, system.state = tags, "CREATING"
        _make_available(call, system)
        return system

    return {"FileSystem": _view(call, _once(call, params, make))}


@SERVICE.action("CreateFileSystem", f"FileSystemType!=LUSTRE {CREATION}")
def create_file_system(call: Call, params: Params) -> View:
    lustre = {"DeploymentType": "SCRATCH_1"}
    return _create(call, params, {"FileSystemType": "LUSTRE", "StorageType": "SSD", "LustreConfiguration": lustre})


@SERVICE.action("CreateFileSystemFromBackup", f"BackupId! {CREATION}")
def create_file_system_from_backup(call: Call, params: Params) -> View:
    return _create(call, params, find(call, Backup, params["BackupId"]).body)


@SERVICE.action("DescribeFileSystems", "FileSystemIds[] NextToken")
def describe_file_systems(call: Call, params: Params) -> View:
    return dict(zip(("FileSystems", "NextToken"), _listing(call, params, Fsx, "FileSystemIds"), strict=True))


@SERVICE.action("DescribeFileCaches", "FileCacheIds[] NextToken")
def describe_file_caches(call: Call, params: Params) -> View:
    return dict(zip(("FileCaches", "NextToken"), _listing(call, params, FileCache, "FileCacheIds"), strict=True))


@SERVICE.action("DescribeVolumes", "VolumeIds[] NextToken")
def describe_volumes(call: Call, params: Params) -> View:
    return dict(zip(("Volumes", "NextToken"), _listing(call, params, FsxVolume, "VolumeIds"), strict=True))


@SERVICE.action("DescribeStorageVirtualMachines", "StorageVirtualMachineIds[] NextToken")
def describe_storage_virtual_machines(call: Call, params: Params) -> View:
    page, token = _listing(call, params, VirtualMachine, "StorageVirtualMachineIds")
    return {"StorageVirtualMachines": page, "NextToken": token}


@SERVICE.action(
    "UpdateFileSystem", f"FileSystemId! ClientRequestToken StorageCapacity# LustreConfiguration{{{CHANGEABLE}}}"
)
def update_file_system(call: Call, params: Params) -> View:
    system = _permit(call, find(call, Fsx, params["FileSystemId"]))
    if system.state != "AVAILABLE" or system.protocol != "lustre":
        raise bad_request(f"The file system cannot be updated while it is {system.state}")
    changes, lustre = dict(params.get("LustreConfiguration", {})), dict(system.body["LustreConfiguration"])
    if "StorageCapacity" in params and (
        changes
        or params["StorageCapacity"] <= system.body["StorageCapacity"]
        or lustre["DeploymentType"] == "SCRATCH_1"
    ):
        raise bad_request("StorageCapacity can only grow, in a request of its own, and not for SCRATCH_1")
    if policy := changes.pop("AutoImportPolicy", None):
        if "DataRepositoryConfiguration" not in lustre:
            raise bad_request("AutoImportPolicy needs a linked bucket")
        lustre["DataRepositoryConfiguration"] = {**lustre["DataRepositoryConfiguration"], "AutoImportPolicy": policy}
    size = params.get("StorageCapacity", system.body["StorageCapacity"])
    body = {**system.body, "StorageCapacity": size, "LustreConfiguration": lustre | changes}
    _check_lustre(body)
    system.body, system.state = body, "UPDATING"
    _make_available(call, system)
    return {"FileSystem": _view(call, system)}


def _associations_of(call: Call, system: Fsx) -> list[Association]:
    return [one for one in call.region.table(Association).values() if one.body["FileSystemId"] == system.id]


@SERVICE.action("DeleteFileSystem", "FileSystemId! ClientRequestToken")
def delete_file_system(call: Call, params: Params) -> View:
    system = _permit(call, find(call, Fsx, params["FileSystemId"]))

    def finish() -> None:
        for association in _associations_of(call, system):
            call.world.core.abandon_transition(association)
            call.region.remove(association)
        call.region.remove(system)
        close_interface(call.world, call.region, system.interface)
        drop_files(call.world, system.id)

    system.state = "DELETING"
    call.world.core.pass_through(system, "deleting", finish)
    return {"FileSystemId": system.id, "Lifecycle": system.state}


def _overlap(one: str, other: str) -> bool:
    one, other = sorted(path.rstrip("/") + "/" for path in (one, other))
    return other.startswith(one)


@SERVICE.action(
    "CreateDataRepositoryAssociation",
    f"FileSystemId! FileSystemPath! DataRepositoryPath! BatchImportMetaDataOnCreate? {LINK} ClientRequestToken "
    f"Tags{TAGS}",
)
def create_association(call: Call, params: Params) -> View:
    def make() -> Association:
        system, tags = find(call, Fsx, params["FileSystemId"]), _permit_creation(call, params, Association)
        lustre, others = system.body["LustreConfiguration"], _associations_of(call, system)
        is_old = system.body["FileSystemTypeVersion"] == "2.10" or lustre["DeploymentType"] == "SCRATCH_1"
        if is_old or "DataRepositoryConfiguration" in lustre:
            raise ApiError("UnsupportedOperation", "This file system does not support data repository associations")
        _check_bucket(call, params["DataRepositoryPath"], "BadRequest")
        for member in ("FileSystemPath", "DataRepositoryPath"):
            if any(_overlap(other.body[member], params[member]) for other in others):
                raise bad_request(f"The {member} overlaps that of another association")
        if system.state != "AVAILABLE" or len(others) == 8:
            raise bad_request("The file system is not available, or has 8 associations")
        body = {name: value for name, value in params.items() if name not in ("ClientRequestToken", "Tags")}
        made = Association(id=new_id("dra"), birth=call.world.core.birth(), tags=tags, state="CREATING", body=body)
        body["AssociationId"] = made.id
        _make_available(call, made)
        return call.region.add(made)

    return {"Association": _view(call, _once(call, params, make))}


@SERVICE.action(
    "DescribeDataRepositoryAssociations", "AssociationIds[] Filters[{Name!=file-system-id Values![]}] NextToken"
)
def describe_associations(call: Call, params: Params) -> View:
    return dict(zip(("Associations", "NextToken"), _listing(call, params, Association, "AssociationIds"), strict=True))


@SERVICE.action("UpdateDataRepositoryAssociation", f"AssociationId! ClientRequestToken {LINK}")
def update_association(call: Call, params: Params) -> View:
    association = _permit(call, find(call, Association, params["AssociationId"]))
    if association.state != "AVAILABLE":
        raise bad_request(f"The association is {association.state}")
    association.body.update({name: params[name] for name in ("ImportedFileChunkSize", "S3") if name in params})
    return {"Association": _view(call, association)}


@SERVICE.action("DeleteDataRepositoryAssociation", "AssociationId! ClientRequestToken DeleteDataInFileSystem?")
def delete_association(call: Call, params: Params) -> View:
    association = _permit(call, find(call, Association, params["AssociationId"]))
    association.state = "DELETING"
    call.world.core.pass_through(association, "deleting", lambda: call.region.remove(association))
    return {"AssociationId": association.id, "Lifecycle": association.state}


def _by_arn(call: Call, arn: str) -> Described:
    for resource in (*call.region.table(Fsx).values(), *call.region.table(Association).values()):
        if _arn(call, resource) == arn:
            return resource
    raise ApiError("ResourceNotFound", f"'{arn}' does not exist.")


@SERVICE.action("TagResource", f"ResourceARN! Tags!{TAGS}")
def tag_resource(call: Call, params: Params) -> None:
    tags = read_tags("fsx", params["Tags"])
    resource = _permit(call, _by_arn(call, params["ResourceARN"]), tags)
    resource.tags = merge_tags("fsx", resource.tags, tags)


@SERVICE.action("UntagResource", "ResourceARN! TagKeys![]")
def untag_resource(call: Call, params: Params) -> None:
    resource = _permit(call, _by_arn(call, params["ResourceARN"]))
    resource.tags = {key: value for key, value in resource.tags.items() if key not in params["TagKeys"]}
