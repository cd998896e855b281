"""What Google offers: regions, zones, machine types, accelerators and disk types."""

import zlib
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache

from ...settings import matches_any
from ..errors import Json, not_found
from ..methods import Call, method
from ..places import REGIONS, ZONES
from ..records import last_part, link, region_of
from ..shapes import without_empty
from . import quotas
from .listing import AGGREGATED_LIST, LIST, SCOPES, aggregated, listed, scope_of
from .machine_types import ACCELERATORS, DISK_TYPES, MACHINE_TYPES, machine_type


def zone_offers(call: Call, zone: str, name: str) -> bool:
    lacks = call.core.settings.zone_lacks
    return not any(fnmatchcase(zone, zones) and matches_any(name, names) for zones, names in lacks.items())


def _common(kind: str, path: str) -> Json:
    name = last_part(path)
    return {"kind": f"compute#{kind}", "id": str(zlib.crc32(name.encode())), "name": name, "selfLink": link(path)}


def _region(call: Call, name: str) -> Json:
    project = call.project.id
    zones = [link(f"projects/{project}/zones/{zone}") for zone in REGIONS[name]]
    details = {"status": "UP", "zones": zones, "quotas": quotas.show(call.world, project, name)}
    return _common("region", f"projects/{project}/regions/{name}") | details


def _zone(call: Call, name: str) -> Json:
    details = {"status": "UP", "region": link(f"projects/{call.project.id}/regions/{region_of(name)}")}
    return _common("zone", f"projects/{call.project.id}/zones/{name}") | details


def _serve_places(kind: str, names: list[str], describe: Callable[[Call, str], Json]) -> None:
    @method(f"compute:{kind}s.get", f"GET projects/{{project}}/{kind}s/{{name}}")
    def get(call: Call) -> Json:
        path = f"projects/{call.project.id}/{kind}s/{call.parts['name']}"
        call.need(f"compute.{kind}s.get", path)
        if call.parts["name"] not in names:
            raise not_found(path)
        return describe(call, call.parts["name"])

    @method(f"compute:{kind}s.list", f"GET projects/{{project}}/{kind}s", LIST)
    def list_all(call: Call) -> Json:
        call.need(f"compute.{kind}s.list", f"projects/{call.project.id}")
        return listed(call, kind, [describe(call, name) for name in names])


@cache
def _machine_type(name: str) -> Json | None:
    if not (found := machine_type(name)):
        return None
    gpus = [{"guestAcceleratorType": found.gpu_model, "guestAcceleratorCount": found.gpus}] if found.gpus else []
    sizes = {"guestCpus": found.vcpus, "memoryMb": found.memory_mb, "maximumPersistentDisks": 128}
    shared = name in ("e2-micro", "e2-small", "e2-medium")
    return without_empty(sizes | {"isSharedCpu": shared, "architecture": found.architecture, "accelerators": gpus})


def _accelerator(name: str) -> Json | None:
    return {"maximumCardsPerInstance": ACCELERATORS[name]} if name in ACCELERATORS else None


def _disk_type(name: str) -> Json | None:
    return (
        {"defaultDiskSizeGb": "375" if name == "local-ssd" else "100"} if name in (*DISK_TYPES, "local-ssd") else None
    )


def _serve_offers(kind: str, names: list[str], details: Callable[[str], Json | None]) -> None:
    everything = f"projects/{{project}}/zones/{{zone}}/{kind}s"
    fields = ("guestCpus", "memoryMb", "architecture")

    @cache
    def describe(project: str, scope: str, name: str) -> Json:
        place = last_part(scope) if kind == "machineType" else link(f"projects/{project}/{scope}")
        return _common(kind, f"projects/{project}/{scope}/{kind}s/{name}") | {"zone": place} | (details(name) or {})

    def offered(call: Call, scope: str) -> list[Json]:
        project, zone = call.project.id, last_part(scope)
        call.need(f"compute.{kind}s.list", f"projects/{project}")
        return [describe(project, scope, name) for name in names if zone_offers(call, zone, name)]

    @method(f"compute:{kind}s.get", f"GET {everything}/{{name}}")
    def get(call: Call) -> Json:
        name = call.parts["name"]
        path = f"projects/{call.project.id}/{scope_of(call)}/{kind}s/{name}"
        call.need(f"compute.{kind}s.get", path)
        if not details(name) or not zone_offers(call, call.parts["zone"], name):
            raise not_found(path)
        return describe(call.project.id, scope_of(call), name)

    @method(f"compute:{kind}s.list", f"GET {everything}", LIST)
    def list_zone(call: Call) -> Json:
        return listed(call, kind, offered(call, scope_of(call)), fields)

    @method(f"compute:{kind}s.aggregatedList", f"GET projects/{{project}}/aggregated/{kind}s", AGGREGATED_LIST)
    def list_all(call: Call) -> Json:
        return aggregated(call, kind, SCOPES["zone"], lambda scope: offered(call, scope), fields)


_serve_places("region", list(REGIONS), _region)
_serve_places("zone", ZONES, _zone)
_serve_offers("machineType", list(MACHINE_TYPES), _machine_type)
_serve_offers("acceleratorType", list(ACCELERATORS), _accelerator)
_serve_offers("diskType", [*DISK_TYPES, "local-ssd"], _disk_type)
