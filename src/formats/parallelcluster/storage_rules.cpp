#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/parallelcluster/rules.h"

namespace neap::formats::parallelcluster {
namespace {

struct VolumeType {
  std::string_view name;
  std::int64_t least_gib = 1;
  std::int64_t most_gib = 16384;
  std::int64_t least_iops = 0;  // also the default; none can be set if it is 0
  std::int64_t most_iops = 0;
  std::int64_t iops_per_gib = 0;
};

constexpr VolumeType volume_types[] = {{"standard", 1, 1024},
                                       {"gp2"},
                                       {"gp3", 1, 16384, 3000, 16'000, 500},
                                       {"io1", 4, 16384, 100, 64'000, 50},
                                       {"io2", 4, 65536, 100, 256'000, 1000},
                                       {"st1", 500},
                                       {"sc1", 500}};

void check_iops(const Setting& volume, const VolumeType& type, std::optional<std::int64_t> gib, const Rules& rules) {
  const Setting setting = volume["Iops"];
  const std::int64_t iops = setting.integer().value_or(type.least_iops);
  const std::int64_t most = std::min(type.most_iops, gib.value_or(type.most_gib) * type.iops_per_gib);
  if (type.least_iops == 0 && setting.is_set()) {
    rules.aws_limit("EbsVolumeIops", setting, fmt::format("is set for the type {}", type.name),
                    "remove it, or use gp3, io1 or io2");
  } else if (!setting.is_set() && type.iops_per_gib > 0 && iops > most) {
    rules.aws_limit("EbsVolumeIops", volume["Size"], fmt::format("is too small for the default of {} Iops", iops),
                    fmt::format("write at least {}", (iops + type.iops_per_gib - 1) / type.iops_per_gib));
  } else if (iops < type.least_iops || iops > most) {
    rules.aws_limit("EbsVolumeIops", setting, fmt::format("is {}", iops),
                    fmt::format("{} takes {} to {}, and at most {} for each GiB", type.name, type.least_iops,
                                type.most_iops, type.iops_per_gib));
  }
  const Setting throughput = volume["Throughput"];
  const auto rate = throughput.integer();
  if (!rate || type.name != "gp3") return;
  if (*rate < 125 || *rate > 1000)
    rules.aws_limit("EbsVolumeThroughput", throughput, fmt::format("is {}", *rate), "write 125 to 1000");
  if (*rate * 4 > iops)
    rules.aws_limit("EbsVolumeThroughputIops", throughput, "is above a quarter of Iops",
                    fmt::format("set Iops to at least {}", *rate * 4));
}

void check_key_is_used(const Setting& settings, const Rules& rules) {
  if (settings["KmsKeyId"].is_set() && !settings["Encrypted"].is_true())
    rules.aws_limit("KmsKeyIdEncrypted", settings["KmsKeyId"], "is set without encryption", "add 'Encrypted: true'");
}

void forbid_beside(const Setting& settings, std::string_view key, std::string_view others, const Rules& rules) {
  for (const auto other : words_of(others)) {
    if (settings[key].is_set() && settings[other].is_set())
      rules.own_limit("ConfigSchema", settings[other], fmt::format("is set beside {}", key), "remove it");
  }
}

void check_efs(const Setting& efs, const Rules& rules) {
  check_key_is_used(efs, rules);
  forbid_beside(efs, "FileSystemId", "Encrypted KmsKeyId PerformanceMode ProvisionedThroughput ThroughputMode", rules);
  const bool is_provisioned = efs["ThroughputMode"].text() == "provisioned";
  if (is_provisioned != efs["ProvisionedThroughput"].is_set()) {
    rules.aws_limit("ConfigSchema", efs, "has only one of 'ThroughputMode: provisioned' and ProvisionedThroughput",
                    "set both, or neither");
  }
  const bool has_tls = efs["EncryptionInTransit"].is_true();
  if (efs["IamAuthorization"].is_true() && !has_tls)
    rules.own_limit("EfsMountOptions", efs["IamAuthorization"], "is on without TLS", "add 'EncryptionInTransit: true'");
  if (efs["AccessPointId"].is_set() && !(has_tls && efs["FileSystemId"].is_set())) {
    rules.own_limit("EfsAccessPointOptions", efs["AccessPointId"], "lacks its file system or TLS",
                    "add FileSystemId and 'EncryptionInTransit: true'");
  }
}

void check_lustre_capacity(const Setting& fsx, const std::string& deployment, const Rules& rules) {
  const Setting setting = fsx["StorageCapacity"];
  if (!setting.is_set() && !rules.is_for_local())
    rules.aws_limit("FsxStorageCapacity", fsx, "gives no StorageCapacity", "add it, such as 1200");
  const auto gib = setting.integer();
  if (!gib) return;
  const bool is_hdd = deployment == "PERSISTENT_1" && fsx["StorageType"].text() == "HDD";
  const int hdd_step = fsx["PerUnitStorageThroughput"].integer() == 12 ? 6000 : 1800;
  const int step = is_hdd ? hdd_step : deployment == "SCRATCH_1" ? 3600 : 2400;
  if ((*gib > 0 && *gib % step == 0) || (!is_hdd && (gib == 1200 || gib == 2400))) return;
  rules.aws_limit("FsxStorageCapacity", setting, fmt::format("is {}", *gib),
                  fmt::format("write {}a multiple of {}", is_hdd ? "" : "1200, 2400 or ", step));
}

void check_lustre_type(const Setting& fsx, const std::string& deployment, const Rules& rules) {
  const bool is_persistent = deployment.starts_with("PERSISTENT");
  const Setting throughput = fsx["PerUnitStorageThroughput"];
  if (is_persistent && !throughput.is_set())
    rules.aws_limit("FsxPersistentOptions", fsx["DeploymentType"], "is persistent without a throughput",
                    "add PerUnitStorageThroughput");
  for (const Setting& setting : {throughput, fsx["KmsKeyId"]}) {
    if (!is_persistent && setting.is_set())
      rules.aws_limit("FsxPersistentOptions", setting, "is set for scratch storage",
                      "remove it, or use a PERSISTENT DeploymentType");
  }
  const bool is_hdd = fsx["StorageType"].text() == "HDD";
  if (is_hdd && deployment != "PERSISTENT_1")
    rules.aws_limit("FsxStorageTypeOptions", fsx["StorageType"], "is HDD for " + deployment,
                    "use SSD, or PERSISTENT_1");
  if (!is_hdd && fsx["DriveCacheType"].is_set())
    rules.aws_limit("FsxStorageTypeOptions", fsx["DriveCacheType"], "is set for SSD storage", "remove it, or use HDD");
  const auto rates = words_of(is_hdd ? "12 40" : deployment == "PERSISTENT_1" ? "50 100 200" : "125 250 500 1000");
  if (const auto rate = throughput.integer();
      rate && is_persistent && std::ranges::count(rates, std::to_string(*rate)) == 0)
    rules.aws_limit("FsxStorageTypeOptions", throughput, fmt::format("is {}", *rate),
                    fmt::format("write one of {}", fmt::join(rates, ", ")));
}

void check_lustre_links(const Setting& fsx, const std::string& deployment, const Rules& rules) {
  constexpr std::size_t most_associations = 8;
  bool has_link = fsx["ImportPath"].is_set();
  for (const auto key : words_of("ExportPath ImportedFileChunkSize AutoImportPolicy")) {
    if (fsx[key].is_set() && !fsx["ImportPath"].is_set())
      rules.aws_limit("FsxS3", fsx[key], "is set without ImportPath", "add ImportPath, or remove it");
    has_link = has_link || fsx[key].is_set();
  }
  const Setting associations = fsx["DataRepositoryAssociations"];
  if (const std::size_t count = associations.items().size(); count > most_associations) {
    rules.aws_limit("FsxDra", associations, fmt::format("has {} items", count),
                    fmt::format("keep to {}", most_associations));
  } else if (count > 0 && (fsx["ImportPath"].is_set() || fsx["ExportPath"].is_set())) {
    rules.aws_limit("FsxDra", associations, "is set beside ImportPath or ExportPath", "use one kind of link to S3");
  }
  std::vector paths{fsx["ImportPath"], fsx["ExportPath"]};
  for (const Setting& association : associations.items()) paths.push_back(association["DataRepositoryPath"]);
  for (const Setting& path : paths) {
    if (!path.text().value_or("s3://").starts_with("s3://"))
      rules.aws_limit("", path, "is no s3:// address", "write it like s3://bucket/folder");
  }
  const Setting days = fsx["AutomaticBackupRetentionDays"];
  const bool has_backups = days.integer().value_or(0) > 0;
  for (const auto key : words_of("DailyAutomaticBackupStartTime CopyTagsToBackups")) {
    if (fsx[key].is_set() && !has_backups)
      rules.aws_limit("FsxBackupOptions", fsx[key], "is set without backups",
                      "add AutomaticBackupRetentionDays, or remove it");
  }
  if (has_backups && (has_link || !deployment.starts_with("PERSISTENT")))
    rules.aws_limit("FsxBackupOptions", days, "asks for backups of scratch storage or of storage linked to S3",
                    "remove it");
}

void check_lustre(const Setting& fsx, const Rules& rules) {
  if (fsx["FileSystemId"].is_set()) {
    for (const Setting& other : fsx.children()) {
      // That one has a warning of its own.
      if (other.key().name != "FileSystemId" && other.key().name != "DeletionPolicy")
        forbid_beside(fsx, "FileSystemId", other.key().name, rules);
    }
  } else if (fsx["BackupId"].is_set()) {
    forbid_beside(
        fsx, "BackupId",
        "DeploymentType StorageCapacity PerUnitStorageThroughput KmsKeyId ImportPath ExportPath ImportedFileChunkSize",
        rules);
  } else {
    const std::string deployment = fsx["DeploymentType"].text().value_or("SCRATCH_2");
    check_lustre_capacity(fsx, deployment, rules);
    check_lustre_type(fsx, deployment, rules);
    check_lustre_links(fsx, deployment, rules);
  }
}

// The id of storage that the cluster does not make.
std::optional<Setting> existing_id(const Setting& settings) {
  for (const auto key : words_of("FileSystemId VolumeId FileCacheId")) {
    if (settings.key().find(key) != nullptr && settings[key].text()) return settings[key];
  }
  return std::nullopt;
}

std::pair<std::string, int> quota_of(const std::string& type, const Setting& settings) {
  if (type == "Ebs") return settings["Raid"].is_set() ? std::pair("RAID array", 1) : std::pair("EBS volume", 5);
  const bool exists = existing_id(settings).has_value();
  return {fmt::format("{} {} file system", exists ? "existing" : "new", type == "Efs" ? "EFS" : "FSx"),
          exists ? 20 : 1};
}

}  // namespace

void check_volume(const Setting& volume, const Rules& rules) {
  const auto* const type = std::ranges::find(volume_types, volume["VolumeType"].text().value_or(""), &VolumeType::name);
  if (type == std::end(volume_types)) return;
  const auto gib = volume["Size"].integer();
  if (gib && (*gib < type->least_gib || *gib > type->most_gib)) {
    rules.aws_limit("EbsVolumeTypeSize", volume["Size"], fmt::format("is {}", *gib),
                    fmt::format("{} takes {} to {} GiB", type->name, type->least_gib, type->most_gib));
  }
  check_iops(volume, *type, gib, rules);
}

void check_storage_rules(const Rules& rules) {
  std::map<std::string, int> counts;
  std::map<std::string, int> line_of_id;
  for (const Setting& storage : rules.file()["SharedStorage"].items()) {
    const auto type = storage["StorageType"].text();
    if (!type) continue;
    const Setting settings = storage[*type + "Settings"];
    if (type == "Ebs") {
      check_volume(settings, rules);
      check_key_is_used(settings, rules);
    }
    if (type == "Efs") check_efs(settings, rules);
    if (type == "FsxLustre") check_lustre(settings, rules);
    if (const auto path = storage["MountDir"].text(); type == "FileCache" && (path == "/home" || path == "home"))
      rules.own_limit("SharedFileCacheNotHome", storage["MountDir"], "puts a File Cache on /home",
                      "mount it elsewhere");
    if (const auto id = existing_id(settings)) {
      if (const auto [first, is_new] = line_of_id.emplace(*id->text(), id->position().line); !is_new)
        rules.own_limit("DuplicateName", *id, fmt::format("repeats the id on line {}", first->second),
                        "mount each once");
    }
    if (const auto [kind, most] = quota_of(*type, settings); ++counts[kind] == most + 1 && !rules.is_for_local())
      rules.own_limit("NumberOfStorage", storage, fmt::format("brings the cluster to {}", counted(most + 1, kind)),
                      fmt::format("keep to {}", most));
  }
}

}  // namespace neap::formats::parallelcluster
