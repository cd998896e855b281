"""EFS: file systems and their mount targets."""

from typing import Any

from ..call import Call, request_tags, resource_tags
from ..errors import ApiError
from ..json_api import RestJsonService
from ..records import ACCOUNT, Group, Subnet, Tags
from ..shapes import Params
from ..tagging import merge_tags, read_tags
from ..world import new_id
from .common import TAGS, bad_request, close_interface, drop_files, find, open_interface, tag_list
from .records import AccessPoint, Efs, MountTarget

NAME = "elasticfilesystem"
SERVICE = RestJsonService(NAME, "2015-02-01", "BadRequest")
THROUGHPUT = "ThroughputMode=bursting|provisioned ProvisionedThroughputInMibps%"
DEFAULTS = {"PerformanceMode": "generalPurpose", "ThroughputMode": "bursting", "Encrypted": False}
View = dict[str, Any]


def _permit(call: Call, system: Efs, tags: Tags | None = None) -> Efs:
    context = {**resource_tags(NAME, system.tags), **request_tags(tags or {})}
    call.authorize(f"{NAME}:{call.action}", call.arn(NAME, f"file-system/{system.id}"), context)
    return system


def _require_available(system: Efs) -> None:
    if system.state != "available":
        raise ApiError("IncorrectFileSystemLifeCycleState", f"The file system is {system.state}", 409)


def _check_throughput(params: Params) -> None:
    if (params.get("ThroughputMode") == "provisioned") != ("ProvisionedThroughputInMibps" in params):
        raise bad_request("ProvisionedThroughputInMibps goes with the mode provisioned, and only with that")


def _targets_of(call: Call, system: Efs) -> list[MountTarget]:
    return [target for target in call.region.table(MountTarget).values() if target.system is system]


def _view(call: Call, system: Efs) -> View:
    return {
        **system.body,
        "OwnerId": ACCOUNT,
        "FileSystemId": system.id,
        "FileSystemArn": call.arn(NAME, f"file-system/{system.id}"),
        "CreationTime": system.birth.date,
        "LifeCycleState": system.state,
        "NumberOfMountTargets": len(_targets_of(call, system)),
        "SizeInBytes": {"Value": 6144},
        "Tags": tag_list(system.tags),
    }


def _target_view(call: Call, target: MountTarget) -> View:
    return {
        "OwnerId": ACCOUNT,
        "MountTargetId": target.id,
        "FileSystemId": target.system.id,
        "SubnetId": target.interface.subnet.id,
        "LifeCycleState": target.state,
        "IpAddress": target.interface.address,
        "NetworkInterfaceId": target.interface.id,
        "AvailabilityZoneName": target.interface.subnet.zone,
        "VpcId": call.region.vpc.id,
    }


def _make_available(call: Call, subject: Efs | MountTarget) -> None:
    def finish() -> None:
        subject.state = "available"

    call.world.core.pass_through(subject, "creating", finish)


@SERVICE.route(
    "CreateFileSystem",
    "POST file-systems",
    f"CreationToken! PerformanceMode=generalPurpose|maxIO Encrypted? KmsKeyId {THROUGHPUT} Tags{TAGS}",
    201,
)
def create_file_system(call: Call, params: Params) -> View:
    tags, arn = read_tags(NAME, params.pop("Tags", [])), call.arn(NAME, "file-system/*")
    call.authorize(f"{NAME}:CreateFileSystem", arn, request_tags(tags))
    if tags:
        call.authorize(f"{NAME}:TagResource", arn, {**request_tags(tags), f"{NAME}:CreateAction": call.action})
    _check_throughput(params)
    if "KmsKeyId" in params and not params.get("Encrypted"):
        raise bad_request("KmsKeyId needs Encrypted")
    for other in call.region.table(Efs).values():
        if other.body["CreationToken"] == params["CreationToken"]:
            raise ApiError("FileSystemAlreadyExists", f"File system '{other.id}' already exists with this token", 409)
    system = Efs(id=new_id("fs"), birth=call.world.core.birth(), tags=tags, state="creating", body=DEFAULTS | params)
    _make_available(call, system)
    return _view(call, call.region.add(system))


@SERVICE.route("DescribeFileSystems", "GET file-systems", "FileSystemId CreationToken Marker")
def describe_file_systems(call: Call, params: Params) -> View:
    if "FileSystemId" in params:
        return {"FileSystems": [_view(call, _permit(call, find(call, Efs, params["FileSystemId"])))]}
    call.authorize(f"{NAME}:{call.action}", call.arn(NAME, "file-system/*"))
    token = params.get("CreationToken")
    found = [system for system in call.region.table(Efs).values() if token in (None, system.body["CreationToken"])]
    page, marker = call.page(found, lambda system: system.id, params.get("Marker"), 100)
    return {"FileSystems": [_view(call, system) for system in page], "NextMarker": marker}


@SERVICE.route("UpdateFileSystem", "PUT file-systems/{FileSystemId}", f"FileSystemId! {THROUGHPUT}", 202)
def update_file_system(call: Call, params: Params) -> View:
    system = _permit(call, find(call, Efs, params.pop("FileSystemId")))
    _require_available(system)
    _check_throughput(params)
    if params.items() <= system.body.items():
        raise bad_request("The file system won't be updated. The requested throughput is the same as the current.")
    system.body.pop("ProvisionedThroughputInMibps", None)
    system.body.update(params)
    system.state = "updating"
    _make_available(call, system)
    return _view(call, system)


@SERVICE.route("DeleteFileSystem", "DELETE file-systems/{FileSystemId}", "FileSystemId!", 204)
def delete_file_system(call: Call, params: Params) -> None:
    system = _permit(call, find(call, Efs, params["FileSystemId"]))
    if _targets_of(call, system):
        raise ApiError("FileSystemInUse", f"File system '{system.id}' has mount targets created in it.", 409)
    system.state = "deleting"
    call.world.core.pass_through(system, "deleting", lambda: call.region.remove(system))
    drop_files(call.world, system.id)


@SERVICE.route("CreateMountTarget", "POST mount-targets", "FileSystemId! SubnetId! SecurityGroups[]")
def create_mount_target(call: Call, params: Params) -> View:
    system = _permit(call, find(call, Efs, params["FileSystemId"]))
    # EFS makes the interface with its caller's rights.
    for action in ("DescribeSubnets", "DescribeNetworkInterfaces", "CreateNetworkInterface"):
        call.authorize(f"ec2:{action}", "*")
    _require_available(system)
    subnet = find(call, Subnet, params["SubnetId"], "SubnetNotFound")
    groups = [find(call, Group, one, "SecurityGroupNotFound") for one in params.get("SecurityGroups", [])]
    if not all(call.world.core.visible(group.birth) for group in groups):
        raise ApiError("SecurityGroupNotFound", "A security group does not exist.")
    if any(other.interface.subnet.zone == subnet.zone for other in _targets_of(call, system)):
        raise ApiError("MountTargetConflict", "mount target already exists in this AZ", 409)
    target_id, birth = new_id("fsmt"), call.world.core.birth()
    about = f"EFS mount target for {system.id} ({target_id})"
    interface = open_interface(call.world, call.region, subnet, groups or [call.region.default_group], about, birth)
    target = MountTarget(id=target_id, birth=birth, system=system, interface=interface, state="creating")
    _make_available(call, target)
    return _target_view(call, call.region.add(target))


@SERVICE.route("DescribeMountTargets", "GET mount-targets", "FileSystemId! Marker")
def describe_mount_targets(call: Call, params: Params) -> View:
    targets = _targets_of(call, _permit(call, find(call, Efs, params["FileSystemId"])))
    page, marker = call.page(targets, lambda target: target.id, params.get("Marker"), 10)
    return {"MountTargets": [_target_view(call, target) for target in page], "NextMarker": marker}


@SERVICE.route(
    "DescribeMountTargetSecurityGroups", "GET mount-targets/{MountTargetId}/security-groups", "MountTargetId!"
)
def describe_mount_target_security_groups(call: Call, params: Params) -> View:
    target = find(call, MountTarget, params["MountTargetId"])
    _permit(call, target.system)
    call.authorize("ec2:DescribeNetworkInterfaceAttribute", "*")
    return {"SecurityGroups": [group.id for group in target.interface.groups]}


@SERVICE.route("DeleteMountTarget", "DELETE mount-targets/{MountTargetId}", "MountTargetId!", 204)
def delete_mount_target(call: Call, params: Params) -> None:
    target = find(call, MountTarget, params["MountTargetId"])
    _permit(call, target.system)
    call.authorize("ec2:DeleteNetworkInterface", call.arn("ec2", f"network-interface/{target.interface.id}"))

    def finish() -> None:
        call.region.remove(target)
        close_interface(call.world, call.region, target.interface)

    target.state = "deleting"
    call.world.core.pass_through(target, "deleting", finish)


@SERVICE.route("DescribeAccessPoints", "GET access-points", "AccessPointId!")
def describe_access_points(call: Call, params: Params) -> View:
    point = find(call, AccessPoint, params["AccessPointId"])
    _permit(call, point.system)
    view = {"AccessPointId": point.id, "FileSystemId": point.system.id, "LifeCycleState": "available"}
    return {"AccessPoints": [view]}


@SERVICE.route("TagResource", "POST resource-tags/{ResourceId}", f"ResourceId! Tags!{TAGS}")
def tag_resource(call: Call, params: Params) -> None:
    tags = read_tags(NAME, params["Tags"])
    system = _permit(call, find(call, Efs, params["ResourceId"]), tags)
    system.tags = merge_tags(NAME, system.tags, tags)


@SERVICE.route("UntagResource", "DELETE resource-tags/{ResourceId}", "ResourceId! tagKeys![]")
def untag_resource(call: Call, params: Params) -> None:
    system = _permit(call, find(call, Efs, params["ResourceId"]))
    system.tags = {key: value for key, value in system.tags.items() if key not in params["tagKeys"]}
