#include "formats/parallelcluster/aws_storage.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace neap::formats::parallelcluster {
namespace {

constexpr std::size_t longest_storage_name = 150;

std::string word_at(const Setting& setting) { return setting.text().value_or(""); }
int amount_at(const Setting& setting) { return static_cast<int>(setting.integer().value_or(0)); }

std::vector<std::string> events_at(const Setting& list) {
  std::set<std::string> events;
  for (const Setting& item : list.items()) events.insert(word_at(item));
  return {events.begin(), events.end()};
}

// It goes into a tag.
std::string taggable_name(const Setting& setting, Report& report) {
  std::string name = word_at(setting);
  const auto suits = [](unsigned char c) {
    return c >= 128 || std::isalnum(c) != 0 || std::string_view(" _.:/=+-@").contains(static_cast<char>(c));
  };
  if (name.size() > longest_storage_name || !std::ranges::all_of(name, suits)) {
    report.error(setting.value_position(),
                 {"bad_name", fmt::format("{} is '{}', which AWS refuses in a tag", setting.path(), excerpt(name)),
                  fmt::format("use at most {} letters, digits, spaces and _.:/=+-@", longest_storage_name)});
  }
  return name;
}

void warn_of_no_effect(const Setting& setting, std::string_view why, Report& report) {
  if (setting.is_set())
    report.warning(setting.position(),
                   {"no_effect", fmt::format("{} has no effect: {}", setting.path(), why), "remove it"});
}

void read_ebs(const Setting& ebs, Mount& mount, Report& report) {
  if (!mount.aws.existing.empty()) {
    for (const Setting& other : ebs.children()) {
      if (other.key().name != "VolumeId" && other.key().name != "DeletionPolicy")
        warn_of_no_effect(other, "neap does not change a volume that it did not make", report);
    }
    if (ebs["DeletionPolicy"].text() == "Snapshot")
      warn_of_no_effect(ebs["DeletionPolicy"], "the volume stays", report);
    return;
  }
  const bool is_restored = ebs["SnapshotId"].is_set();
  mount.aws_store = {.type = word_at(ebs["VolumeType"]),
                     .size_gib = is_restored && !ebs["Size"].is_set() ? 0 : amount_at(ebs["Size"]),
                     .iops = amount_at(ebs["Iops"]),
                     .throughput = amount_at(ebs["Throughput"]),
                     .encrypted = ebs["Encrypted"].is_true(),
                     .key = word_at(ebs["KmsKeyId"]),
                     .source = word_at(ebs["SnapshotId"]),
                     .leaves_snapshot = ebs["DeletionPolicy"].text() == "Snapshot"};
  if (mount.aws_store.leaves_snapshot) mount.deletion = Deletion::remove;
  if (mount.aws_store.type != "gp3") warn_of_no_effect(ebs["Throughput"], "only gp3 takes one", report);
  mount.aws.size_gib = mount.aws_store.size_gib;
  if (!ebs["Raid"].is_set()) return;
  mount.aws.raid_level = amount_at(ebs["Raid"]["Type"]);
  mount.aws.volumes = amount_at(ebs["Raid"]["NumberOfVolumes"]);
  if (is_restored) {
    report.error(ebs["SnapshotId"].position(),
                 {"conflicting_keys", fmt::format("{} has both Raid and SnapshotId", ebs.path()),
                  "remove one: an array cannot be made from one volume's snapshot"});
  }
}

void read_efs(const Setting& efs, Mount& mount) {
  mount.aws.uses_tls = efs["EncryptionInTransit"].is_true();
  mount.aws.uses_iam = efs["IamAuthorization"].is_true();
  mount.aws.access_point = word_at(efs["AccessPointId"]);
  if (!mount.aws.existing.empty()) return;
  mount.aws_store = {.type = word_at(efs["PerformanceMode"]),
                     .throughput = amount_at(efs["ProvisionedThroughput"]),
                     .encrypted = efs["Encrypted"].is_true(),
                     .key = word_at(efs["KmsKeyId"])};
}

AwsStore read_lustre(const Setting& fsx, Report& report) {
  // A backup brings its own.
  const bool is_restored = fsx["BackupId"].is_set();
  AwsStore store{.type = fsx["StorageType"].text().value_or(is_restored ? "" : "SSD"),
                 .size_gib = amount_at(fsx["StorageCapacity"]),
                 .throughput = amount_at(fsx["PerUnitStorageThroughput"]),
                 .key = word_at(fsx["KmsKeyId"]),
                 .source = word_at(fsx["BackupId"]),
                 .lustre = {.deployment = fsx["DeploymentType"].text().value_or(is_restored ? "" : "SCRATCH_2"),
                            .drive_cache = word_at(fsx["DriveCacheType"]),
                            .compression = word_at(fsx["DataCompressionType"]),
                            .import_path = word_at(fsx["ImportPath"]),
                            .export_path = word_at(fsx["ExportPath"]),
                            .import_policy = word_at(fsx["AutoImportPolicy"]),
                            .chunk_mib = amount_at(fsx["ImportedFileChunkSize"]),
                            .backup_days = amount_at(fsx["AutomaticBackupRetentionDays"]),
                            .backup_time = word_at(fsx["DailyAutomaticBackupStartTime"]),
                            .tags_backups = fsx["CopyTagsToBackups"].is_true(),
                            .maintenance_time = word_at(fsx["WeeklyMaintenanceStartTime"])}};
  for (const Setting& link : fsx["DataRepositoryAssociations"].items()) {
    store.lustre.repositories.push_back({.name = taggable_name(link["Name"], report),
                                         .bucket_path = word_at(link["DataRepositoryPath"]),
                                         .path = word_at(link["FileSystemPath"]),
                                         .import_events = events_at(link["AutoImportPolicy"]),
                                         .export_events = events_at(link["AutoExportPolicy"]),
                                         .chunk_mib = amount_at(link["ImportedFileChunkSize"]),
                                         .imports_at_once = link["BatchImportMetaDataOnCreate"].is_true()});
  }
  return store;
}

void read_store(const Setting& storage, Mount& mount, Report& report) {
  const Setting settings = storage[word_at(storage["StorageType"]) + "Settings"];
  mount.aws.store = mount.name;
  for (const auto key : words_of("FileSystemId VolumeId FileCacheId")) {
    if (settings.key().find(key) != nullptr) mount.aws.existing = word_at(settings[key]);
  }
  if (mount.aws.existing.empty()) taggable_name(storage["Name"], report);
  if (mount.kind == "ebs") read_ebs(settings, mount, report);
  if (mount.kind == "efs") read_efs(settings, mount);
  if (mount.kind == "fsx_lustre" && mount.aws.existing.empty()) mount.aws_store = read_lustre(settings, report);
}

}  // namespace

void add_aws_storage(const Setting& file, Spec& spec, Report& report) {
  for (const Setting& storage : file["SharedStorage"].items()) {
    const auto mount = std::ranges::find(spec.mounts, word_at(storage["Name"]), &Mount::name);
    if (mount != spec.mounts.end() && mount->aws.store.empty() && !mount->kind.empty())
      read_store(storage, *mount, report);
  }
  spec.user_home_is_local = file["DeploymentSettings"]["DefaultUserHome"].text() == "Local";
  const Setting type = file["HeadNode"]["SharedStorageType"];
  if (type.text() != "Efs") return;
  if (std::ranges::count(spec.mounts, "/home", &Mount::path) > 0) {
    report.note(type.position(),
                {"no_effect", fmt::format("{} makes no file system: SharedStorage has one for /home", type.path()),
                 "nothing to change; what the nodes share is all in /home"});
    return;
  }
  spec.aws.home_on_efs = true;
  spec.aws.encrypts_home = file["HeadNode"]["SharedStorageEfsSettings"]["Encrypted"].is_true();
}

}  // namespace neap::formats::parallelcluster
