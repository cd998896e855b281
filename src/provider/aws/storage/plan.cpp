#include "provider/aws/storage/plan.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "provider/aws/graph.h"

namespace neap::provider::aws {
namespace {

bool has_storage_key(const Mount& mount, const ResourceKey& key) { return std::ranges::count(keys_of(mount), key) > 0; }

// Without what only nodes read, so that a new MountDir is no change to the storage.
std::string store_settings(const Mount& mount) {
  Mount bare{.aws_store = mount.aws_store};
  bare.aws_store.subnets.clear();
  return digest_of(NodeConfig{.mounts = {bare}});
}

std::map<std::string_view, std::string> unchangeable_in(const Mount& mount) {
  const AwsStore& store = mount.aws_store;
  const AwsLustre& lustre = store.lustre;
  const auto text_if = [](bool condition, auto value) { return condition ? fmt::format("{}", value) : std::string(); };
  std::map<std::string_view, std::string> all{{"KmsKeyId", store.key}, {"Encrypted", text_if(store.encrypted, true)}};
  if (mount.kind == "efs") all["PerformanceMode"] = store.type;
  if (mount.kind == "ebs") {
    const bool is_array = mount.aws.raid_level.has_value();
    const bool is_magnetic = store.type == "standard";
    all.insert({{"SnapshotId", store.source},
                {"Raid", text_if(is_array, fmt::format("{} {}", mount.aws.raid_level.value_or(0), mount.aws.volumes))},
                {"Size", text_if(is_array || is_magnetic, store.size_gib)},
                {"VolumeType", text_if(is_magnetic, store.type)}});
  }
  if (mount.kind == "fsx_lustre") {
    all.insert({{"BackupId", store.source},
                {"DeploymentType", lustre.deployment},
                {"StorageType", store.type},
                {"DriveCacheType", lustre.drive_cache},
                {"ImportPath", lustre.import_path},
                {"ExportPath", lustre.export_path},
                {"ImportedFileChunkSize", text_if(lustre.chunk_mib != 0, lustre.chunk_mib)},
                {"CopyTagsToBackups", text_if(lustre.tags_backups, true)},
                {"StorageCapacity", text_if(lustre.deployment == "SCRATCH_1", store.size_gib)},
                {"PerUnitStorageThroughput", text_if(store.type == "HDD", store.throughput)}});
  }
  return all;
}

}  // namespace

std::string_view storage_name(std::string_view logical) { return logical.substr(logical.find(':') + 1); }

std::vector<ResourceKey> keys_of(const Mount& mount) {
  if (!mount.aws.existing.empty()) return {};
  const char* kind = mount.kind == "ebs" ? kind::ebs : mount.kind == "efs" ? kind::efs : kind::lustre;
  std::vector<ResourceKey> keys{{kind, "storage:" + mount.name}};
  for (int i = 2; i <= mount.aws.volumes; ++i) keys.push_back({kind, fmt::format("storage-{}:{}", i, mount.name)});
  return keys;
}

std::vector<Mount> all_mounts(const Desired& desired) {
  std::vector<Mount> all = desired.spec.mounts;
  if (desired.other) all.insert(all.end(), desired.other->mounts.begin(), desired.other->mounts.end());
  return all;
}

Mount mount_for(const Desired& desired, const ResourceKey& key) {
  const auto mounts = all_mounts(desired);
  return *std::ranges::find_if(mounts, [&](const Mount& mount) { return has_storage_key(mount, key); });
}

std::set<std::string> subnets_for(const Desired& desired, const ResourceKey& key) {
  std::set<std::string> subnets;
  for (const Mount& mount : all_mounts(desired)) {
    if (has_storage_key(mount, key)) subnets.insert(mount.aws_store.subnets.begin(), mount.aws_store.subnets.end());
  }
  return subnets;
}

Clients clients_of(const Desired& desired) {
  Clients clients;
  for (const Mount& mount : all_mounts(desired)) {
    if (!mount.aws.existing.empty() && !mount.aws_store.was_kept) continue;
    if (mount.kind == "efs") clients.ports.insert({2049, 2049});
    if (mount.kind == "fsx_lustre") clients.ports.insert(lustre_ranges.begin(), lustre_ranges.end());
  }
  if (clients.ports.empty()) return clients;
  for (const auto& [spec, group] : all_groups(desired)) {
    const auto& own = group.machine.aws.own_groups;
    clients.has_inner_group = clients.has_inner_group || own.empty();
    if (!own.empty()) clients.own_groups.insert(own.front());
  }
  return clients;
}

std::string fixed_settings(const Mount& mount) {
  std::string text = "1";  // the format
  for (const auto& [name, value] : unchangeable_in(mount)) {
    if (!value.empty()) text += fmt::format(" {}={}", name, short_digest(value).substr(0, 6));
  }
  return text;
}

std::vector<std::string> differing_settings(std::string_view a, std::string_view b) {
  std::vector<std::string_view> differing;
  // Each is in the order of its names.
  std::ranges::set_symmetric_difference(words_of(a), words_of(b), std::back_inserter(differing));
  std::set<std::string> names;
  for (const auto word : differing) {
    if (word.contains('=')) names.emplace(word.substr(0, word.find('=')));
  }
  return {names.begin(), names.end()};
}

std::vector<Resource> storage_resources(const Desired& desired, std::string_view common) {
  std::vector<Resource> all;
  const auto add = [&](const ResourceKey& key, std::string_view settings, std::vector<ResourceKey> needs,
                       Deletion deletion = Deletion::remove) {
    if (std::ranges::count(all, key, &Resource::key) > 0) return;
    const Marks marks{desired.incarnation, deletion, short_digest(fmt::format("{}{}", common, settings))};
    all.push_back({.key = key, .marks = marks, .needs = std::move(needs)});
  };
  if (const Clients clients = clients_of(desired); !clients.ports.empty()) {
    add(storage_group_resource, "", {});
    std::string settings = fmt::format("{} {}", clients.has_inner_group, fmt::join(clients.own_groups, " "));
    for (const PortRange& range : clients.ports) settings += fmt::format(" {}", range.first);
    add(storage_rules_resource, settings, {storage_group_resource, {kind::security_group, inner_group}});
  }
  for (const Mount& mount : all_mounts(desired)) {
    for (const ResourceKey& key : keys_of(mount)) {
      std::string settings = store_settings(mount);
      // Lustre stays in the subnet where it was made.
      if (key.kind == kind::efs) settings += fmt::format("{}", fmt::join(subnets_for(desired, key), " "));
      add(key, settings, key.kind == kind::ebs ? std::vector<ResourceKey>{} : std::vector{storage_group_resource},
          mount.deletion);
    }
  }
  return all;
}

std::optional<Resource> attachments_of(const Desired& desired) {
  Resource resource{
      .key = attachments_resource, .on_change = OnChange::replace, .needs = {head_resource}, .within = head_resource};
  std::vector<std::string> served;
  const auto mounts = all_mounts(desired);
  for (std::size_t i = 0; i < mounts.size(); ++i) {
    if (mounts[i].kind != "ebs") continue;
    const std::string volume = fmt::format("{} {}\n", mounts[i].aws.existing, mounts[i].name);
    // Only the first spec's are attached. The other's just stay so.
    if (std::ranges::count(served, volume) == 0)
      served.push_back(i < desired.spec.mounts.size() ? volume : "-" + volume);
    for (auto& key : keys_of(mounts[i])) resource.needs.push_back(std::move(key));
  }
  if (served.empty()) return std::nullopt;
  resource.marks = {.incarnation = desired.incarnation,
                    .digest = split_digest(kind::attachments, short_digest(fmt::format("{}", fmt::join(served, ""))))};
  return resource;
}

}  // namespace neap::provider::aws
