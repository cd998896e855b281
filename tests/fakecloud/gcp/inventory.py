"""What exists, as the control routes show it."""

import json
from collections.abc import Iterator

from .errors import Json
from .records import Origin, Policy, last_part, path_of
from .world import World


def _grants(holder: str, policy: Policy) -> Iterator[tuple[str, str, Origin]]:
    for (role, member, condition), origin in policy.grants.items():
        title = f" if {json.loads(condition)['title']}" if condition else ""
        yield "binding", f"{holder} {role} {member}{title}", origin


def _everything(world: World) -> Iterator[tuple[str, str, Origin]]:
    for resource in world.everything():
        yield resource.body["kind"].removeprefix("compute#"), resource.path, resource.origin
    for (network, name), origin in world.peering_origins.items():
        yield "peering", f"{network}/peerings/{name}", origin
    for one in world.file_systems.values():
        yield {"file": "filestore"}.get(one.service, one.service), one.path, one.origin
    for name, secret in world.secrets.items():
        yield "secret", name, secret.origin
    for project in world.projects.values():
        yield from _grants(f"projects/{project.id}", project.policy)
        for key, origin in project.metadata_origins.items():
            yield "metadata", f"projects/{project.id}/metadata/{key}", origin
    # The bindings of what was itself made through the API go with it.
    for bucket in world.buckets.values():
        yield "bucket", bucket.name, bucket.origin
        yield from _grants(bucket.name, bucket.policy) if bucket.origin != "api" else ()
    for account in world.accounts.values():
        yield "serviceAccount", account.email, account.origin
        yield from _grants(account.email, account.policy) if account.origin != "api" else ()


def resources(world: World, wanted: Origin) -> list[dict[str, str]]:
    return [{"kind": kind, "id": name} for kind, name, origin in sorted(_everything(world)) if origin == wanted]


def instances(world: World) -> list[Json]:
    return [
        {
            "id": vm.id,
            "name": vm.name,
            "project": vm.project,
            "zone": vm.location,
            "state": vm.body["status"],
            "type": last_part(vm.body["machineType"]),
            "image": vm.image,
            "market": vm.market,
            "private_address": vm.interface["networkIP"],
            "public_address": vm.external_address,
            "source_address": vm.loopback_address,
            "labels": vm.body.get("labels", {}),
            "metadata": {item["key"]: item.get("value", "") for item in vm.body["metadata"].get("items", [])},
            "account": vm.account,
            "resource": vm.body,
            "disks": [world.at(path_of(disk["source"])).body for disk in vm.body["disks"] if "source" in disk],
        }
        for vm in world.vms.values()
    ]
