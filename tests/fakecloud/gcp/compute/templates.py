"""Global instance templates."""

from ..errors import Json, invalid
from ..methods import Call
from ..records import link
from . import images, properties
from .collection import Collection, referenced
from .machine_types import machine_type

TEMPLATES = Collection(
    "instanceTemplates",
    "instanceTemplate",
    "global",
    {"name!": str, "description": str, "properties!": properties.PROPERTIES},
)


def check_bare_names(given: Json) -> None:
    """Properties belong to no zone, so they name types and policies without a URL."""
    names = [given["machineType"], *given.get("resourcePolicies", [])]
    names += [accelerator["acceleratorType"] for accelerator in given.get("guestAccelerators", [])]
    names += [disk.get("initializeParams", {}).get("diskType", "") for disk in given["disks"]]
    for name in names:
        if "/" in name:
            raise invalid("resource.properties", name, "It must be a name, not a URL.")


@TEMPLATES.inserting()
def insert(call: Call) -> Json:
    """What a template names must exist now, but it may be deleted later."""
    path, given = TEMPLATES.new_path(call), call.body["properties"]
    properties.check(given)
    check_bare_names(given)
    if not machine_type(given["machineType"]):
        raise invalid("resource.properties.machineType", given["machineType"], "It is not a machine type.")
    for interface in given["networkInterfaces"]:
        for field in interface.keys() & {"network", "subnetwork"}:
            interface[field] = link(referenced(call, interface[field], f"{field}s", field).path)
    for disk in given["disks"]:
        if image := disk.get("initializeParams", {}).get("sourceImage"):
            images.find(call, image, "useReadOnly")
    given["metadata"] = properties.checked_metadata(given.get("metadata", {}))
    return TEMPLATES.create(call, path, call.body, charges={"INSTANCE_TEMPLATES": 1})


def properties_of(call: Call, reference: str) -> Json:
    template = referenced(
        call, reference, "instanceTemplates", "sourceInstanceTemplate", "instanceTemplates.useReadOnly"
    )
    found: Json = template.body["properties"]
    return found


TEMPLATES.serve_reads()
TEMPLATES.serve_delete()
