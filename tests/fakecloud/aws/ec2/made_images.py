"""Images that are made of instances."""

import re

from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..records import ACCOUNT, Image, Instance, Snapshot
from ..shapes import Params
from ..world import new_id
from .common import SERVICE, TAG_SPECIFICATION, authorize_new, find, invalid, permit, tags_by_kind

LAUNCHER = "UserId Group=all OrganizationArn OrganizationalUnitArn"


def _own(call: Call, params: Params) -> Image:
    image = find(call, Image, params["ImageId"])
    if image.owner != ACCOUNT:
        raise ApiError("AuthFailure", f"Not authorized for image:{image.id}")
    permit(call, image)
    return image


@SERVICE.action("CreateImage", f"InstanceId! Name! Description {TAG_SPECIFICATION}")
def create_image(call: Call, params: Params) -> View:
    instance, name, core = find(call, Instance, params["InstanceId"]), params["Name"], call.world.core
    tags = tags_by_kind(params, Image.kind, Snapshot.kind)
    for kind in (Image.kind, Snapshot.kind):
        authorize_new(call, "CreateImage", kind, tags.get(kind, {}))
    permit(call, instance)
    if instance.state != "stopped":
        raise ApiError("IncorrectInstanceState", "fakecloud makes images only of instances that have stopped")
    if not re.fullmatch(r"[A-Za-z0-9()\[\] ./'@_-]{3,128}", name):
        raise ApiError("InvalidAMIName.Malformed", "AMI names must be between 3 and 128 characters long")
    for other in call.region.table(Image).values():
        if (other.owner, other.name) == (ACCOUNT, name):
            raise ApiError("InvalidAMIName.Duplicate", f"AMI name {name} is already in use by AMI {other.id}")
    root = next(volume for volume in instance.volumes if volume.device == instance.image.root_device)
    image = Image(
        id=new_id("ami"),
        birth=core.birth(),
        tags=tags.get(Image.kind, {}),
        name=name,
        description=params.get("Description"),
        architecture=instance.image.architecture,
        root_device=root.device,
        size=root.options["Size"],
        date=timestamp(core.now()),
        state="pending",
        encrypted=root.options.get("Encrypted", False),
    )
    snapshot = Snapshot(
        id=image.snapshot_id, birth=core.birth(), tags=tags.get(Snapshot.kind, {}), volume_id=root.id, size=image.size
    )

    def finish() -> None:
        image.state = "available"

    core.pass_through(image, "creating", finish, instance.id, lambda backend: backend.capture(instance.id, image.id))
    call.region.add(snapshot)
    return {"imageId": call.region.add(image).id}


@SERVICE.action("DeregisterImage", "ImageId!")
def deregister_image(call: Call, params: Params) -> None:
    image = _own(call, params)
    call.region.remove(image)
    call.world.core.tell_backend(image.id, lambda backend: backend.delete_image(image.id))


@SERVICE.action("ModifyImageAttribute", f"ImageId! LaunchPermission!{{Add![{{{LAUNCHER}}}]}}")
def modify_image_attribute(call: Call, params: Params) -> None:
    image = _own(call, params)
    for launcher in params["LaunchPermission"]["Add"]:
        if not re.fullmatch("[0-9]{12}", launcher.get("UserId", ACCOUNT)):
            raise ApiError("InvalidAMIAttributeItemValue", f"Invalid attribute item value {launcher['UserId']}")
        if image.encrypted and "Group" in launcher:
            raise invalid("An encrypted image cannot be made public")
        if launcher not in image.launchers:
            image.launchers.append(launcher)


@SERVICE.action("DescribeImageAttribute", "ImageId! Attribute!=launchPermission")
def describe_image_attribute(call: Call, params: Params) -> View:
    image = _own(call, params)
    views = [{name[0].lower() + name[1:]: value for name, value in one.items()} for one in image.launchers]
    return {"imageId": image.id, "launchPermission": views}
