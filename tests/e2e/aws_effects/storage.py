"""SharedStorage, and where home directories are."""

from . import HEAD, Case, Run, Sign, prints, sent

KEY = "1234abcd-12ab-34cd-56ef-1234567890ab"
ID = "0123456789abcdef0"
Effects = dict[str, tuple[object, Sign]]


def items(*kinds: str) -> dict[str, object]:
    """Named s0, s1, ... and mounted there."""
    return {
        f"SharedStorage[{index}].{key}": value
        for index, kind in enumerate(kinds)
        for key, value in (("Name", f"s{index}"), ("MountDir", f"/s{index}"), ("StorageType", kind))
    }


def under(index: int, kind: str, effects: Effects) -> Effects:
    return {f"SharedStorage[{index}].{kind}Settings.{key}": effect for key, effect in effects.items()}


def volume(pattern: str) -> Sign:
    return sent("CreateVolume", pattern, "storage")


def member(name: str, value: object, action: str = "CreateFileSystem") -> tuple[object, Sign]:
    """For a key whose value FSx or EFS takes as it is."""
    text = f'"{value}"' if isinstance(value, str) else str(value).lower()
    return value, sent(action, f'"{name}":{text}')


def same_names(action: str = "CreateFileSystem", **values: object) -> Effects:
    return {name: member(name, value, action) for name, value in values.items()}


def is_unencrypted(run: Run) -> bool:
    return any(
        name == "CreateVolume" and "storage" in text and "&Encrypted=" not in text for name, text in run.requests()
    )


def mounted(path: str, source: str) -> Sign:
    """The fake's mounts are binds of a folder that is named after the storage."""
    return prints(f"findmnt -no FSROOT {path}", f"/volumes/{source}/data")


LINK = "CreateDataRepositoryAssociation"
LINKS = {
    "Name": ("mine", sent(LINK, "link:mine")),
    "AutoImportPolicy": (["NEW"], sent(LINK, '"AutoImportPolicy":{"Events":?"NEW"?}')),
    "AutoExportPolicy": (["DELETED"], sent(LINK, '"AutoExportPolicy":{"Events":?"DELETED"?}')),
    **same_names(
        LINK,
        BatchImportMetaDataOnCreate=True,
        DataRepositoryPath="s3://b-1/a",
        FileSystemPath="/a",
        ImportedFileChunkSize=64,
    ),
}
EBS = {
    "DeletionPolicy": ("Snapshot", sent("CreateSnapshot")),
    "Iops": (4000, volume("Iops=4000&")),
    "KmsKeyId": (KEY, volume(f"KmsKeyId={KEY}&")),
    "Size": (77, volume("Size=77&")),
    "SnapshotId": (f"snap-{ID}", volume(f"SnapshotId=snap-{ID}&")),
    "Throughput": (250, volume("Throughput=250&")),
}
ARRAY = {
    "Encrypted": (False, is_unencrypted),
    "Raid.NumberOfVolumes": (3, volume("storage-3:s1")),
    "VolumeType": ("gp2", volume("VolumeType=gp2&")),
}
EFS = {
    "DeletionPolicy": ("Delete", sent("DeleteMountTarget")),
    "ProvisionedThroughput": member("ProvisionedThroughputInMibps", 9),
    **same_names(Encrypted=True, KmsKeyId=KEY, PerformanceMode="maxIO", ThroughputMode="provisioned"),
}
HARD_DISKS = {
    "DeletionPolicy": ("Delete", sent("DeleteFileSystem", '"FileSystemId":')),
    **same_names(
        AutomaticBackupRetentionDays=7,
        CopyTagsToBackups=True,
        DailyAutomaticBackupStartTime="01:30",
        DataCompressionType="LZ4",
        DeploymentType="PERSISTENT_1",
        DriveCacheType="READ",
        KmsKeyId=f"alias/{KEY}",
        PerUnitStorageThroughput=40,
        StorageCapacity=1800,
        StorageType="HDD",
        WeeklyMaintenanceStartTime="2:03:00",
    ),
}
IMPORTS = same_names(AutoImportPolicy="NEW", ExportPath="s3://b-1/out", ImportPath="s3://b-1", ImportedFileChunkSize=32)


CASES = [
    Case(
        "new-storage",
        under(0, "Ebs", EBS)
        | under(1, "Ebs", ARRAY)
        | under(2, "Efs", EFS)
        | under(3, "FsxLustre", HARD_DISKS)
        | under(4, "FsxLustre", IMPORTS)
        | under(5, "FsxLustre", {f"DataRepositoryAssociations[].{key}": effect for key, effect in LINKS.items()}),
        beside=items("Ebs", "Ebs", "Efs", "FsxLustre", "FsxLustre", "FsxLustre")
        | {f"SharedStorage[{index}].FsxLustreSettings.StorageCapacity": 1200 for index in (3, 4, 5)}
        | {"SharedStorage[1].EbsSettings.Raid.Type": 0},
    ),
    Case(
        "mounted-storage",
        {
            "DeploymentSettings.DefaultUserHome": ("Local", prints("echo $HOME", "/local/home/ubuntu", "q-st-c-1")),
            f"{HEAD}.SharedStorageType": ("Efs", prints("findmnt -no FSROOT /home", "/volumes/fs-*", "q-st-c-1")),
            f"{HEAD}.SharedStorageEfsSettings.Encrypted": (True, sent("CreateFileSystem", '"Encrypted":true')),
            "SharedStorage[].MountDir": ("/deep/down", mounted("/deep/down", "vol-*/array")),
            "SharedStorage[].Name": ("mine", volume("storage-2:mine")),
            "SharedStorage[].StorageType": ("Ebs", volume("storage:mine")),
            "SharedStorage[].EbsSettings.Raid.Type": (
                1,
                prints("cat /.fakecloud/volumes/*/array/level", "1", root=True),
            ),
            "SharedStorage[1].EbsSettings.VolumeId": (f"vol-{ID}", mounted("/s1", f"vol-{ID}")),
            **under(
                2,
                "Efs",
                {
                    "FileSystemId": (f"fs-{ID}", prints("cat /run/mount.efs.log", f"fs-{ID}.efs.*")),
                    "AccessPointId": (f"fsap-{ID}", mounted("/s2", f"fsap-{ID}")),
                    "IamAuthorization": (True, prints("cat /run/mount.efs.log", "*,iam*")),
                },
            ),
            "SharedStorage[8].EfsSettings.EncryptionInTransit": (True, prints("grep /s8 /run/mount.efs.log", "*,tls")),
            "SharedStorage[3].FsxLustreSettings.FileSystemId": (f"fs-{ID[::-1]}", mounted("/s3", f"fs-{ID[::-1]}")),
            "SharedStorage[4].FsxOpenZfsSettings.VolumeId": (f"fsvol-{ID}", mounted("/s4", f"fsvol-{ID}")),
            "SharedStorage[5].FsxOntapSettings.VolumeId": (f"fsvol-{ID[::-1]}", mounted("/s5", f"fsvol-{ID[::-1]}")),
            "SharedStorage[6].FileCacheSettings.FileCacheId": (f"fc-{ID}", mounted("/s6", f"fc-{ID}")),
            "SharedStorage[7].FsxLustreSettings.BackupId": member(
                "BackupId", f"backup-{ID}", "CreateFileSystemFromBackup"
            ),
        },
        beside=items("Ebs", "Ebs", "Efs", "FsxLustre", "FsxOpenZfs", "FsxOntap", "FileCache", "FsxLustre", "Efs")
        | {"Scheduling.SlurmQueues[].ComputeResources[].MinCount": 1},
        boots=True,
    ),
]
