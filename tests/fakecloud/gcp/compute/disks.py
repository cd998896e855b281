"""Persistent disks."""

from ..errors import Json, bad_request, invalid
from ..methods import Call
from ..records import Resource, last_part, link
from ..shapes import LABELS, Int64, Map, check_labels
from ..world import World
from . import images, quotas
from .catalogue import zone_offers
from .collection import Collection, labelled, resolve
from .machine_types import DISK_TYPES
from .operations import operate, operating

KEY = {"kmsKeyName!": str, "kmsKeyServiceAccount": str}
PERFORMANCE = {"provisionedIops": Int64, "provisionedThroughput": Int64}
DISKS = Collection(
    "disks",
    "disk",
    "zone",
    {
        "name!": str,
        "description": str,
        "sizeGb": Int64,
        "type": str,
        "sourceImage": str,
        "labels": LABELS,
        "diskEncryptionKey": KEY,
        "params": {"resourceManagerTags": Map(str)},
        **PERFORMANCE,
    },
)
MOST_GB = 65536


def completed(call: Call, zone: str, given: Json, kind: str) -> Json:
    """The body of a new disk of that type."""
    if kind not in DISK_TYPES or not zone_offers(call, zone, kind):
        raise invalid("diskType", kind, "The referenced diskType resource cannot be found.")
    check_labels(given.get("labels", {}))
    body = given | labelled(given.get("labels", {}))
    least = 4 if kind.startswith("hyperdisk") else 10 if kind != "pd-standard" else 1
    if "sourceImage" in given:
        image = images.find(call, given["sourceImage"], "useReadOnly")
        body |= {"sourceImage": link(image.path), "sourceImageId": image.body["id"]}
        body["architecture"], image_gb = image.body["architecture"], int(image.body["diskSizeGb"])
        if int(body.setdefault("sizeGb", str(image_gb))) < image_gb:
            why = f"Requested disk size cannot be smaller than the image size ({image_gb} GB)"
            raise invalid("diskSizeGb", body["sizeGb"], why)
    if not least <= int(body.setdefault("sizeGb", "500" if kind == "pd-standard" else "100")) <= MOST_GB:
        raise invalid("diskSizeGb", body["sizeGb"], f"A disk of type {kind} has {least} to {MOST_GB} GB.")
    if given.keys() & PERFORMANCE.keys() and kind in ("pd-standard", "pd-balanced", "pd-ssd"):
        raise bad_request(f"Provisioned IOPS and throughput cannot be specified with the disk type {kind}.")
    return body | {"type": link(f"projects/{call.project.id}/zones/{zone}/diskTypes/{kind}"), "status": "READY"}


def charges(body: Json) -> dict[str, float]:
    kind = last_part(body["type"])
    metric = {"pd-standard": "DISKS_TOTAL_GB", "pd-balanced": "SSD_TOTAL_GB", "pd-ssd": "SSD_TOTAL_GB"}.get(kind)
    return {metric: int(body["sizeGb"])} if metric else {}


@DISKS.inserting()
def insert(call: Call) -> Json:
    path, kind = DISKS.new_path(call), "pd-standard"
    if "type" in call.body:
        kind = last_part(resolve(call, call.body["type"], "diskTypes", "resource.type"))
    body = completed(call, call.parts["zone"], call.body, kind)
    return DISKS.create(call, path, body, charges=charges(body))


@operating("disks.resize", f"POST {DISKS.one}/resize", body={"sizeGb!": Int64})
def resize(call: Call) -> Json:
    disk, size = DISKS.settled(call, "resize"), call.body["sizeGb"]
    growth = int(size) - int(disk.body["sizeGb"])
    if growth <= 0 or int(size) > MOST_GB:
        raise invalid(
            "sizeGb", size, f"New disk size must be larger than the existing size '{disk.body['sizeGb']}' GiB."
        )
    quotas.check(call.world, disk.path, dict.fromkeys(disk.charges, growth))
    disk.body["sizeGb"] = size
    call.world.set_charges(disk, charges(disk.body))
    return operate(call, disk.path)


def release(world: World, disk: Resource) -> None:
    world.core.tell_backend(disk.body["id"], lambda backend: backend.delete_volume(disk.body["id"]))


DISKS.serve_reads()
DISKS.serve_delete(release)
DISKS.serve_set_labels()
