"""Compute's view of a project: its metadata and global quotas, and what a new one comes with."""

from ..errors import Json, stale
from ..methods import Call, method
from ..records import Project, link
from ..world import World
from . import firewalls, images, networks, quotas
from .operations import operate, operating
from .properties import METADATA, checked_metadata


def furnish(world: World, project: Project) -> None:
    images.add_public(world, project.id)
    if project.id not in images.PUBLIC:
        firewalls.add_defaults(world, networks.add_default(world, project.id))


@method("compute:projects.get", "GET projects/{project}")
def get(call: Call) -> Json:
    project = call.project
    call.need("compute.projects.get", f"projects/{project.id}")
    return {
        "kind": "compute#project",
        "id": project.number[::-1] + "77",  # Compute's own id, which is not the project's number
        "name": project.id,
        "commonInstanceMetadata": project.metadata,
        "quotas": quotas.show(call.world, project.id, None),
        "defaultServiceAccount": project.default_account,
        "vmDnsSetting": "ZONAL_ONLY",
        "selfLink": link(f"projects/{project.id}"),
    }


@operating("projects.setCommonInstanceMetadata", "POST projects/{project}/setCommonInstanceMetadata", body=METADATA)
def set_metadata(call: Call) -> Json:
    project = call.project
    call.need("compute.projects.setCommonInstanceMetadata", f"projects/{project.id}")
    if call.body.get("fingerprint") != project.metadata["fingerprint"]:
        raise stale("Supplied fingerprint does not match current metadata fingerprint.")
    project.metadata = checked_metadata(call.body)
    keys = [item["key"] for item in project.metadata.get("items", [])]
    project.metadata_origins = {key: project.metadata_origins.get(key, call.origin) for key in keys}
    return operate(call, f"projects/{project.id}")
