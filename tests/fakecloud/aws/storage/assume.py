"""Makes exist the file systems that a ParallelCluster file names."""

from typing import Any

from ...backend import PRIVATE_NETWORK
from ..records import Group, Rule, Subnet
from ..world import Region, World, new_id
from .common import open_interface
from .efs import DEFAULTS
from .fsx import open_file_system
from .records import AccessPoint, Backup, Efs, FileCache, Fsx, FsxVolume, MountTarget, VirtualMachine

NFS_PORTS = [(111, 111), (635, 635), (2049, 2049), (4045, 4046), (20001, 20003)]
LUSTRE_PORTS = [(988, 988), (1018, 1023)]


def _lustre() -> dict[str, Any]:
    return {
        "FileSystemType": "LUSTRE",
        "FileSystemTypeVersion": "2.15",
        "StorageType": "SSD",
        "StorageCapacity": 1200,
        "LustreConfiguration": {"DeploymentType": "PERSISTENT_1", "PerUnitStorageThroughput": 200},
    }


def _groups(region: Region, storage_id: str, ports: list[tuple[int, int]]) -> list[Group]:
    """One of its own, named after it, so that a test can close it."""
    group = region.add(Group(id=new_id("sg"), name=storage_id, description="assumed"))
    group.rules = {Rule("tcp", low, high, str(PRIVATE_NETWORK)): None for low, high in ports}
    return [group]


def _efs(world: World, region: Region, system_id: str) -> Efs:
    system = region.table(Efs).get(system_id)
    system = system or region.add(Efs(id=system_id, state="available", body={**DEFAULTS, "CreationToken": system_id}))
    if system.body["CreationToken"] != system_id:
        return system  # made through the API
    targets = [target for target in region.table(MountTarget).values() if target.system is system]
    groups = targets[0].interface.groups if targets else _groups(region, system_id, [(2049, 2049)])
    served = {target.interface.subnet.zone for target in targets}
    for subnet in region.table(Subnet).values():
        if subnet.zone not in served:
            served.add(subnet.zone)
            interface = open_interface(world, region, subnet, groups, f"EFS mount target for {system_id}")
            region.add(MountTarget(id=new_id("fsmt"), system=system, interface=interface))
    return system


def _volume(world: World, region: Region, subnet: Subnet, kind: str, volume_id: str) -> None:
    groups = _groups(region, volume_id, NFS_PORTS)
    system = open_file_system(world, region, new_id("fs"), subnet, groups, {"FileSystemType": kind})
    body: dict[str, Any] = {"VolumeId": volume_id, "VolumeType": kind, "FileSystemId": system.id}
    path = "/vol1" if kind == "ONTAP" else "/fsx/vol1"
    system.exports[path] = volume_id
    if kind == "ONTAP":
        machine_id = new_id("svm")
        # AWS puts the machine first, against its own model.
        system.dns_name = system.dns_name.replace(".", f".{machine_id}.", 1)
        nfs = {"DNSName": system.dns_name, "IpAddresses": [system.interface.address]}
        machine = {"StorageVirtualMachineId": machine_id, "FileSystemId": system.id, "Endpoints": {"Nfs": nfs}}
        region.add(VirtualMachine(id=machine_id, state="CREATED", body=machine))
        body["OntapConfiguration"] = {"JunctionPath": path, "StorageVirtualMachineId": machine_id}
    else:
        body["OpenZFSConfiguration"] = {"VolumePath": path}
    region.add(FsxVolume(id=volume_id, state="CREATED" if kind == "ONTAP" else "AVAILABLE", body=body))


def _cache(world: World, region: Region, subnet: Subnet, cache_id: str) -> None:
    groups = _groups(region, cache_id, LUSTRE_PORTS)
    lustre = {"DeploymentType": "CACHE_1", "MountName": "cache"}
    cache = FileCache(
        id=cache_id,
        state="AVAILABLE",
        body={"FileCacheId": cache_id, "FileCacheTypeVersion": "2.12", "LustreConfiguration": lustre},
        interface=open_interface(world, region, subnet, groups, f"Amazon FSx network interface for {cache_id}"),
        dns_name=f"{cache_id}.fsx.{region.name}.{region.partition.suffix}",
        protocol="lustre",
        exports={"/cache": cache_id},
    )
    region.add(cache)


def assume_storage(world: World, region: Region, document: Any) -> None:
    """In the region's first subnet, which must be there by now."""
    items = document.get("SharedStorage") if isinstance(document, dict) else None
    subnet = next(iter(region.table(Subnet).values()), None)
    for item in items if isinstance(items, list) else []:
        match item:
            case {"EfsSettings": {"FileSystemId": str(system_id), **rest}}:
                system = _efs(world, region, system_id)
                if (point := str(rest.get("AccessPointId", ""))) and point not in region.table(AccessPoint):
                    region.add(AccessPoint(id=point, system=system))
            case {"FsxLustreSettings": {"FileSystemId": str(name)}} if subnet and name not in region.table(Fsx):
                open_file_system(world, region, name, subnet, _groups(region, name, LUSTRE_PORTS), _lustre())
            case {"FsxLustreSettings": {"BackupId": str(name)}}:
                region.add(Backup(id=name, state="AVAILABLE", body=_lustre()))
            case {"FsxOpenZfsSettings": {"VolumeId": str(name)}} if subnet and name not in region.table(FsxVolume):
                _volume(world, region, subnet, "OPENZFS", name)
            case {"FsxOntapSettings": {"VolumeId": str(name)}} if subnet and name not in region.table(FsxVolume):
                _volume(world, region, subnet, "ONTAP", name)
            case {"FileCacheSettings": {"FileCacheId": str(name)}} if subnet and name not in region.table(FileCache):
                _cache(world, region, subnet, name)
