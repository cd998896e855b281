"""Images that are made of boot disks."""

from dataclasses import replace

from ..errors import ApiError, Json, bad_request
from ..methods import Call, method
from ..records import Resource, Vm, link
from ..shapes import check_labels, check_name
from ..world import World
from . import images, operations
from .collection import in_use, referenced
from .listing import LIST, listed

MADE = replace(images.IMAGES, shape={"name!": str, "description": str, "sourceDisk!": str, **images.IMAGES.shape})


@MADE.inserting()
def insert(call: Call) -> Json:
    path, given = MADE.new_path(call), call.body
    check_labels(given.get("labels", {}))
    if "family" in given:
        check_name(given["family"], "resource.family")
    disk = referenced(call, given["sourceDisk"], "disks", "resource.sourceDisk", "disks.useReadOnly")
    vm = next((user for user in call.world.users(disk.path) if isinstance(user, Vm)), None)
    if not vm or vm.body["disks"][0]["source"] != link(disk.path):
        raise bad_request("fakecloud makes images only of a VM's boot disk.")
    if vm.body["status"] != "TERMINATED":
        raise ApiError(400, "resourceInUseByAnotherResource", in_use("disk", disk.path, vm.path))
    facts = {"sourceDisk": link(disk.path), "diskSizeGb": disk.body["sizeGb"], "status": "PENDING"}
    facts["architecture"] = disk.body["architecture"]
    image = images.add(call.world, call.project.id, given["name"], given | facts, call.origin)
    image.busy = True
    operation = operations.open_operation(call, path)

    def finish() -> None:
        image.busy, image.body["status"] = False, "READY"
        operations.end(call.core, operation)

    source = vm.id
    call.core.pass_through(
        image, "operation", finish, source, lambda backend: backend.capture(source, image.body["id"])
    )
    return operation


@method("compute:images.list", f"GET {MADE.all}", LIST)
def list_images(call: Call) -> Json:
    call.need("compute.images.list", f"projects/{call.project.id}")
    found = [one.body for one in call.world.table(call.project.id, "images").values() if call.core.visible(one.birth)]
    return listed(call, MADE.kind, found, [key.rstrip("!") for key in MADE.shape])


def release(world: World, image: Resource) -> None:
    world.core.tell_backend(image.body["id"], lambda backend: backend.delete_image(image.body["id"]))


MADE.serve_delete(release)
