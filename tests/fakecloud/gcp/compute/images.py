"""Images: the public families, and those that a test plants."""

import re

from ..errors import Json, invalid, not_found
from ..methods import Call, method
from ..records import Origin, Resource
from ..shapes import LABELS
from ..world import World
from .collection import ROOTS, Collection, labelled

IMAGES = Collection("images", "image", "global", {"family": str, "labels": LABELS})
# The Toolkit's CentOS 7 and schedmd-v5-slurm-22-05 families are retired, and so are absent.
PUBLIC = {
    "schedmd-slurm-public": [
        *(f"slurm-gcp-5-12-{system}" for system in ("hpc-rocky-linux-8", "debian-11", "ubuntu-2004-lts")),
        "slurm-gcp-5-12-ubuntu-2204-lts-arm64",
        *(f"slurm-gcp-6-{minor}-hpc-rocky-linux-8" for minor in range(8, 13)),
        *(f"slurm-gcp-6-11-ubuntu-{year}04-lts-{kind}" for year in (22, 24) for kind in ("nvidia-570", "arm64")),
        "slurm-gcp-6-12-hpc-rocky-linux-9",
        "slurm-gcp-6-12-debian-12",
    ],
    "cloud-hpc-image-public": ["hpc-rocky-linux-8", "hpc-rocky-linux-9"],
    "debian-cloud": ["debian-11", "debian-12", "debian-12-arm64", "debian-13"],
    "rocky-linux-cloud": ["rocky-linux-8", "rocky-linux-9", "rocky-linux-9-arm64", "rocky-linux-8-optimized-gcp"],
    "ubuntu-os-cloud": ["ubuntu-2204-lts", "ubuntu-2204-lts-arm64", "ubuntu-2404-lts-amd64", "ubuntu-2404-lts-arm64"],
}
PUBLIC_GB = {"schedmd-slurm-public": 50, "debian-cloud": 10, "ubuntu-os-cloud": 10}


def add(world: World, project: str, name: str, given: Json, origin: Origin) -> Resource:
    usual = {
        "status": "READY",
        "diskSizeGb": str(PUBLIC_GB.get(project, 20)),
        "architecture": "ARM64" if "arm64" in name else "X86_64",
        "guestOsFeatures": [{"type": feature} for feature in ("UEFI_COMPATIBLE", "VIRTIO_SCSI_MULTIQUEUE", "GVNIC")],
    }
    body = usual | given | labelled(given.get("labels", {}))
    return IMAGES.add(world, f"projects/{project}/global/images/{name}", body, origin)


def add_public(world: World, project: str) -> None:
    for family in PUBLIC.get(project, []):
        add(world, project, f"{family}-v20260101", {"family": family}, "google")


def find(call: Call, reference: str, verb: str) -> Resource:
    """By its own URL, or by its family's."""
    parts = re.fullmatch(rf"(?:{ROOTS})?(?:projects/([^/]+)/)?(global/images/(family/)?([^/]+))", reference)
    if not parts:
        raise invalid("sourceImage", reference, "The URL is malformed.")
    project = call.world.project(parts[1] or call.project.id).id
    path, field = f"projects/{project}/{parts[2]}", "family" if parts[3] else "name"
    if project not in PUBLIC:
        call.need(f"compute.images.{verb}", path)
    if not (found := [one for one in call.world.table(project, "images").values() if one.body.get(field) == parts[4]]):
        raise not_found(path)
    return found[-1]


@method("compute:images.get", f"GET {IMAGES.one}")
def get(call: Call) -> Json:
    return find(call, f"global/images/{call.parts['name']}", "get").body


@method("compute:images.getFromFamily", f"GET {IMAGES.all}/family/{{name}}")
def get_from_family(call: Call) -> Json:
    return find(call, f"global/images/family/{call.parts['name']}", "get").body
