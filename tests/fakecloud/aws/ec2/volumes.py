"""EBS volumes."""

import re

from ...backend import Backend
from .. import lifecycle
from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..records import Instance, Snapshot, Volume
from ..shapes import Params
from ..world import new_id
from .common import (
    PAGED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    conflict,
    find,
    invalid,
    listing,
    missing,
    once,
    permit,
    permit_creation,
    tag_set,
)

OPTIONS = "VolumeType=standard|io1|io2|gp2|gp3|sc1|st1 Iops# Throughput# Encrypted? KmsKeyId SnapshotId"
LEAST_SIZE = {"io1": 4, "io2": 4, "sc1": 125, "st1": 125}
DEVICE = re.compile("/dev/(sd|xvd)[a-z]{1,2}")


def checked_options(call: Call, given: Params) -> Params:
    options: Params = {"VolumeType": "gp2", **given}
    kind = options["VolumeType"]
    if "SnapshotId" in options:
        snapshot = find(call, Snapshot, options["SnapshotId"])
        if snapshot.state != "completed":
            raise ApiError("IncorrectState", f"Snapshot is in invalid state - {snapshot.state}")
        if options.setdefault("Size", snapshot.size) < snapshot.size:
            raise invalid(f"Volume of {options['Size']}GiB is too small; minimum is {snapshot.size}GiB.")
    if "Size" not in options:
        raise missing("size or snapshotId")
    if not LEAST_SIZE.get(kind, 1) <= options["Size"] <= 65536:
        raise invalid(f"A {kind} volume cannot have {options['Size']} GiB")
    for name, kinds in (("Iops", ("gp3", "io1", "io2")), ("Throughput", ("gp3",))):
        if name in options and kind not in kinds:
            raise conflict(f"The parameter {name} is not supported for {kind} volumes.")
    if kind in ("io1", "io2") and "Iops" not in options:
        raise conflict(f"The parameter iops must be specified for {kind} volumes.")
    if "KmsKeyId" in options and not options.get("Encrypted"):
        raise ApiError("InvalidParameterDependency", "The parameter KmsKeyId requires the parameter Encrypted")
    return {"Iops": 3000, "Throughput": 125, **options} if kind == "gp3" else options


def _status(volume: Volume) -> str:
    return "in-use" if volume.instance else volume.state


def _attachment(volume: Volume, instance: Instance) -> View:
    return {
        "volumeId": volume.id,
        "instanceId": instance.id,
        "device": volume.device,
        "status": volume.state,
        "deleteOnTermination": volume.delete_on_termination,
    }


def _view(volume: Volume) -> View:
    return {
        "volumeId": volume.id,
        "size": volume.options["Size"],
        "snapshotId": volume.options.get("SnapshotId", ""),
        "availabilityZone": volume.zone,
        "status": _status(volume),
        "createTime": timestamp(volume.birth.date),
        "attachmentSet": [_attachment(volume, volume.instance)] if volume.instance else [],
        "volumeType": volume.options["VolumeType"],
        "iops": volume.options.get("Iops"),
        "throughput": volume.options.get("Throughput"),
        "encrypted": volume.options.get("Encrypted", False),
        "kmsKeyId": volume.options.get("KmsKeyId"),
        "tagSet": tag_set(volume.tags),
    }


FILTERS: Filters[Volume] = {
    "attachment.device": lambda volume: volume.device or None,
    "attachment.instance-id": lambda volume: volume.instance.id if volume.instance else None,
    "availability-zone": lambda volume: volume.zone,
    "status": _status,
    "volume-id": lambda volume: volume.id,
}


@SERVICE.action("CreateVolume", f"AvailabilityZone! Size# {OPTIONS} ClientToken {TAG_SPECIFICATION}")
def create_volume(call: Call, params: Params) -> View:
    def make() -> View:
        tags, zone = permit_creation(call, params, Volume), params["AvailabilityZone"]
        if zone not in call.region.zones:
            raise ApiError("InvalidZone.NotFound", f"The zone '{zone}' does not exist.")
        options, birth = checked_options(call, params), call.world.core.birth()
        volume = Volume(id=new_id("vol"), birth=birth, tags=tags, zone=zone, options=options, state="creating")

        def finish() -> None:
            volume.state = "available"

        def fill(backend: Backend) -> None:
            backend.copy_volume(options["SnapshotId"], volume.id)

        call.world.core.pass_through(volume, "creating", finish, volume.id, fill if "SnapshotId" in options else None)
        return _view(call.region.add(volume))

    return once(call, params, make)


@SERVICE.action("DescribeVolumes", f"VolumeId[] {PAGED}")
def describe_volumes(call: Call, params: Params) -> View:
    page, token = listing(call, params, Volume, "VolumeId", FILTERS)
    return {"volumeSet": [_view(volume) for volume in page], "nextToken": token}


@SERVICE.action("ModifyVolume", "VolumeId! Size# VolumeType=io1|io2|gp2|gp3|sc1|st1 Iops# Throughput#")
def modify_volume(call: Call, params: Params) -> View:
    volume = find(call, Volume, params.pop("VolumeId"))
    permit(call, volume)
    if params.get("Size", volume.options["Size"]) < volume.options["Size"]:
        raise invalid("New size cannot be smaller than existing size")
    is_same_type = params.get("VolumeType") in (None, volume.options["VolumeType"])
    names = ("Size", "VolumeType", "Iops", "Throughput") if is_same_type else ("Size",)
    changed = checked_options(call, {name: volume.options[name] for name in names if name in volume.options} | params)
    volume.options = {name: value for name, value in volume.options.items() if name not in ("Iops", "Throughput")}
    volume.options.update(changed)
    return {"volumeModification": {"volumeId": volume.id, "modificationState": "modifying"}}


def _require_available(volume: Volume) -> None:
    if volume.instance:
        raise ApiError("VolumeInUse", f"Volume {volume.id} is currently attached to {volume.instance.id}")
    if volume.state != "available":
        raise ApiError("IncorrectState", f"{volume.id} is not 'available'.")


@SERVICE.action("AttachVolume", "VolumeId! InstanceId! Device!")
def attach_volume(call: Call, params: Params) -> View:
    volume, instance = find(call, Volume, params["VolumeId"]), find(call, Instance, params["InstanceId"])
    permit(call, volume, instance)
    _require_available(volume)
    if volume.zone != instance.subnet.zone:
        message = f"The volume '{volume.id}' is not in the same availability zone as instance '{instance.id}'"
        raise ApiError("InvalidVolume.ZoneMismatch", message)
    if instance.state not in ("running", "stopped"):
        raise ApiError("IncorrectState", f"Instance '{instance.id}' is not 'running'.")
    device = params["Device"]
    if not DEVICE.fullmatch(device) or any(other.device == device for other in instance.volumes):
        raise invalid(f"Invalid value '{device}' for unixDevice. It is malformed or already in use")
    lifecycle.attach(call.world, volume, instance, device)
    return _attachment(volume, instance)


@SERVICE.action("DetachVolume", "VolumeId! InstanceId Device Force?")
def detach_volume(call: Call, params: Params) -> View:
    volume = find(call, Volume, params["VolumeId"])
    instance = volume.instance
    permit(call, volume, *([instance] if instance else []))
    if not instance:
        raise ApiError("IncorrectState", f"Volume '{volume.id}' is in the '{volume.state}' state.")
    if (params.get("InstanceId", instance.id), params.get("Device", volume.device)) != (instance.id, volume.device):
        raise ApiError("InvalidAttachment.NotFound", f"The volume {volume.id} is not attached there")
    if volume.device == instance.image.root_device:
        raise ApiError("IncorrectState", f"Unable to detach root volume '{volume.id}' from instance '{instance.id}'")
    if volume.state != "detaching":
        lifecycle.detach(call.world, volume, instance)
    return _attachment(volume, instance)


@SERVICE.action("DeleteVolume", "VolumeId!")
def delete_volume(call: Call, params: Params) -> None:
    volume = find(call, Volume, params["VolumeId"])
    permit(call, volume)
    _require_available(volume)
    lifecycle.delete_volume(call.world, call.region, volume)
