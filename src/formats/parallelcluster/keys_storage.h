#pragma once

#include "formats/parallelcluster/keys_common.h"

namespace neap::formats::parallelcluster::keys {

// No default: ParallelCluster deletes the storage that it made, and neap only when the file says so.
inline constexpr Key deletion_policy = string("DeletionPolicy").one_of("Delete Retain").on_local();
inline constexpr Key kms_key = string("KmsKeyId");
inline constexpr Key chunk_size = integer("ImportedFileChunkSize").in("MiB").between(1, 512'000);

inline constexpr Key raid_keys[] = {
    integer("NumberOfVolumes").between(2, 5).by_default("2"),
    integer("Type").required().one_of("0 1"),
};
inline constexpr Key ebs_keys[] = {
    deletion_policy.one_of("Delete Retain Snapshot"),
    volume_encrypted,
    volume_iops,
    kms_key,
    section("Raid", raid_keys),
    volume_size.by_default("40"),
    string("SnapshotId").matching(patterns::snapshot_id),
    volume_throughput,
    string("VolumeId").matching(patterns::volume_id),
    volume_type.one_of(volume_types),
};

inline constexpr Key efs_keys[] = {
    string("AccessPointId").matching(patterns::access_point_id),
    deletion_policy,
    boolean("Encrypted").by_default("false"),
    boolean("EncryptionInTransit").by_default("false"),
    string("FileSystemId").matching(patterns::efs_id),
    boolean("IamAuthorization").by_default("false"),
    kms_key,
    string("PerformanceMode").one_of("generalPurpose maxIO").by_default("generalPurpose"),
    integer("ProvisionedThroughput").between(1, 1024),
    string("ThroughputMode").one_of("provisioned bursting").by_default("bursting"),
};

inline constexpr std::string_view repository_events = "NEW CHANGED DELETED";
inline constexpr Key repository_keys[] = {
    string("AutoExportPolicy").list({0, 3}).one_of(repository_events),
    string("AutoImportPolicy").list({0, 3}).one_of(repository_events),
    boolean("BatchImportMetaDataOnCreate").by_default("false"),
    string("DataRepositoryPath").required(),
    string("FileSystemPath").required().matching(patterns::single_line_path),
    chunk_size.by_default("1024"),
    name,
};
inline constexpr Key lustre_keys[] = {
    string("AutoImportPolicy").one_of("NEW NEW_CHANGED NEW_CHANGED_DELETED"),
    integer("AutomaticBackupRetentionDays").between(0, 35),
    string("BackupId").matching(patterns::backup_id),
    boolean("CopyTagsToBackups"),
    string("DailyAutomaticBackupStartTime").matching(patterns::time_of_day),
    string("DataCompressionType").one_of("LZ4"),
    section("DataRepositoryAssociations", repository_keys).list(),
    deletion_policy,
    string("DeploymentType").one_of("SCRATCH_1 SCRATCH_2 PERSISTENT_1 PERSISTENT_2"),
    string("DriveCacheType").one_of("READ"),
    string("ExportPath"),
    string("FileSystemId").matching(patterns::fsx_id),
    string("ImportPath"),
    chunk_size,
    kms_key,
    integer("PerUnitStorageThroughput"),
    integer("StorageCapacity").in("GiB"),
    string("StorageType").one_of("HDD SSD"),
    string("WeeklyMaintenanceStartTime").matching(patterns::time_of_week),
};

inline constexpr Key file_cache_keys[] = {string("FileCacheId").required().matching(patterns::file_cache_id)};
inline constexpr Key fsx_volume_keys[] = {string("VolumeId").required().matching(patterns::fsx_volume_id)};

inline constexpr Key shared_storage_keys[] = {
    section("EbsSettings", ebs_keys).on_local(),
    section("EfsSettings", efs_keys).on_local(),
    section("FileCacheSettings", file_cache_keys),
    section("FsxLustreSettings", lustre_keys).on_local(),
    section("FsxOntapSettings", fsx_volume_keys),
    section("FsxOpenZfsSettings", fsx_volume_keys),
    mount_dir.required(),
    name.on_local(),
    string("StorageType").required().one_of("Ebs FsxLustre FsxOpenZfs FsxOntap Efs FileCache").on_local(),
};

}  // namespace neap::formats::parallelcluster::keys
