"""Who may mount what from Filestore, Managed Lustre and Cloud Storage."""

from ipaddress import IPv4Address, IPv4Network

from ..backend import Share
from . import policies
from .compute.routers import reaches_google
from .records import CLOUD_PLATFORM, FileSystem, Token, Vm, path_of
from .world import World


def find(world: World, vm: Vm, kind: str, server: str, path: str) -> Share | None:
    if kind == "gcsfuse":
        return _bucket(world, vm, path)
    for one in world.file_systems.values():
        if (one.address, one.export, one.service == "lustre") == (server, path, kind == "lustre"):
            if one.body["state"] in ("READY", "ACTIVE") and _is_in_reach(world, vm, one):
                return _export(vm, one)
    return None


def _is_in_reach(world: World, vm: Vm, one: FileSystem) -> bool:
    if one.network is None:
        return True
    network, peering = path_of(vm.interface["network"]), "servicenetworking" if one.through_connection else "filestore"
    peerings = world.at(network).body.get("peerings", [])
    return network == one.network and any(each["name"].startswith(peering) for each in peerings)


def _export(vm: Vm, one: FileSystem) -> Share | None:
    address = IPv4Address(vm.interface["networkIP"])
    for options in one.body.get("fileShares", [{}])[0].get("nfsExportOptions") or [{}]:
        if any(address in IPv4Network(text, strict=False) for text in options.get("ipRanges") or ["0.0.0.0/0"]):
            return Share(one.volume_id, options.get("accessMode") != "READ_ONLY")
    return None


def _bucket(world: World, vm: Vm, name: str) -> Share | None:
    bucket, account = world.buckets.get(name), world.accounts.get(vm.account or "")
    if not bucket or not account or not reaches_google(world, vm):
        return None
    scopes = {scope.rpartition("devstorage.")[2] for scope in vm.body["serviceAccounts"][0].get("scopes", [])}
    writing = {CLOUD_PLATFORM, "full_control", "read_write"}
    token, attached = Token("", "", account, [], 0), [world.project(bucket.project).policy, bucket.policy]

    def may(verb: str) -> bool:
        attributes = {"resource.name": f"projects/_/buckets/{name}"}
        return policies.permits(world, token, f"storage.objects.{verb}", attached, attributes)

    if not scopes & {*writing, "read_only"} or not may("list"):
        return None
    return Share(bucket.volume_id, bool(scopes & writing) and may("create"))
