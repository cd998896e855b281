"""EBS snapshots."""

from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..records import ACCOUNT, Image, Snapshot, Volume
from ..shapes import Params
from ..world import new_id
from .common import PAGED, SERVICE, TAG_SPECIFICATION, Filters, find, listing, permit, permit_creation, tag_set

FILTERS: Filters[Snapshot] = {
    "snapshot-id": lambda snapshot: snapshot.id,
    "status": lambda snapshot: snapshot.state,
    "volume-id": lambda snapshot: snapshot.volume_id,
}


def _view(snapshot: Snapshot) -> View:
    return {
        "snapshotId": snapshot.id,
        "volumeId": snapshot.volume_id,
        "status": snapshot.state,
        "startTime": timestamp(snapshot.birth.date),
        "ownerId": ACCOUNT,
        "volumeSize": snapshot.size,
        "description": snapshot.description,
        "tagSet": tag_set(snapshot.tags),
    }


@SERVICE.action("CreateSnapshot", f"VolumeId! Description {TAG_SPECIFICATION}")
def create_snapshot(call: Call, params: Params) -> View:
    volume = find(call, Volume, params["VolumeId"])
    tags = permit_creation(call, params, Snapshot, volume)
    if volume.state == "creating":
        raise ApiError("IncorrectState", f"{volume.id} is not 'available' or 'in-use'.")
    snapshot = Snapshot(
        id=new_id("snap"),
        birth=call.world.core.birth(),
        tags=tags,
        volume_id=volume.id,
        size=volume.options["Size"],
        description=params.get("Description", ""),
        state="pending",
    )

    def finish() -> None:
        snapshot.state = "completed"

    call.world.core.pass_through(
        snapshot, "creating", finish, volume.id, lambda b: b.copy_volume(volume.id, snapshot.id)
    )
    return _view(call.region.add(snapshot))


@SERVICE.action("DescribeSnapshots", f"SnapshotId[] Owner[=self] {PAGED}")
def describe_snapshots(call: Call, params: Params) -> View:
    page, token = listing(call, params, Snapshot, "SnapshotId", FILTERS)
    return {"snapshotSet": [_view(snapshot) for snapshot in page], "nextToken": token}


@SERVICE.action("DeleteSnapshot", "SnapshotId!")
def delete_snapshot(call: Call, params: Params) -> None:
    snapshot = find(call, Snapshot, params["SnapshotId"])
    permit(call, snapshot)
    for image in call.region.table(Image).values():
        if image.snapshot_id == snapshot.id:
            raise ApiError("InvalidSnapshot.InUse", f"The snapshot {snapshot.id} is currently in use by {image.id}")
    call.region.remove(snapshot)
    call.world.core.tell_backend(snapshot.id, lambda backend: backend.delete_volume(snapshot.id))
