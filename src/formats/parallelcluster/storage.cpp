#include "formats/parallelcluster/storage.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "formats/directories.h"
#include "formats/parallelcluster/names.h"
#include "formats/parallelcluster/unknown_key.h"
#include "formats/parallelcluster/values.h"
#include "formats/spelling.h"

namespace neap::formats::parallelcluster {
namespace {

struct StorageKind {
  std::string_view type;
  std::string_view settings;
  std::string_view existing_id;  // the key that names storage which the cluster did not make
  std::string_view name_in_spec;
};

constexpr StorageKind storage_kinds[] = {
    {"Ebs", "EbsSettings", "VolumeId", "ebs"},
    {"Efs", "EfsSettings", "FileSystemId", "efs"},
    {"FsxLustre", "FsxLustreSettings", "FileSystemId", "fsx_lustre"},
    {"FsxOpenZfs", "FsxOpenZfsSettings", "VolumeId", "fsx_openzfs"},
    {"FsxOntap", "FsxOntapSettings", "VolumeId", "fsx_ontap"},
    {"FileCache", "FileCacheSettings", "FileCacheId", "file_cache"},
};

constexpr std::string_view not_for_shared_storage = "/media /mnt /srv /tmp /NONE";
constexpr std::string_view not_for_scratch = "/home";

// Empty if it cannot be used.
std::string read_directory(const Setting& setting, std::string_view also_reserved, Report& report) {
  const auto text = setting.text();
  if (!text) return {};
  std::string path = absolute_and_normal(*text);
  if (has_control_character(path) || path.size() > longest_path) {
    report.error(setting.value_position(),
                 {"bad_value", fmt::format("{} holds a control character or is too long for a path", setting.path()),
                  fmt::format("write {}", wanted_for(setting))});
    return {};
  }
  if (is_reserved_directory(path, also_reserved)) {
    report.error(
        setting.value_position(),
        {"reserved_mount_dir", fmt::format("{} is {}, which is reserved for the system", setting.path(), excerpt(path)),
         "choose a directory of its own, such as /data"});
    return {};
  }
  return path;
}

std::string read_name(const Setting& setting, Report& report) {
  constexpr std::size_t parallelcluster_longest = 30;
  const auto name = setting.text();
  if (!name) return {};
  const auto statement = fmt::format("{} is '{}'", setting.path(), excerpt(*name));
  const auto is_no_file_name = [](std::string_view part) { return part == "." || part == ".."; };
  if (name->empty() || has_control_character(*name) || std::ranges::any_of(split(*name, '/'), is_no_file_name)) {
    report.error(setting.value_position(),
                 {"bad_name", statement + ", which cannot name storage", "use letters, digits, - and _"});
  } else if (!is_word(*name, "_+-=.:@/") || name->size() > parallelcluster_longest || name == "default") {
    report.warning(setting.value_position(),
                   parallelcluster_limit(statement, "use at most 30 letters, digits and _+-=.:@/, and not 'default'",
                                         "SharedStorageName"));
  }
  return *name;
}

void check_settings_fit(const Setting& storage, const StorageKind& kind, Report& report) {
  for (const StorageKind& other : storage_kinds) {
    const Setting settings = storage[other.settings];
    if (&other == &kind || !settings.is_set()) continue;
    report.error(settings.position(),
                 {"storage_mismatch", fmt::format("{} does not fit StorageType {}", settings.path(), kind.type),
                  fmt::format("use {}, or change StorageType to {}", kind.settings, other.type)});
  }
  const Setting settings = storage[kind.settings];
  const bool must_exist_already = settings[kind.existing_id].key().is_required;
  if (must_exist_already && !settings.is_set() && !is_misspelt_in(storage, kind.settings)) {
    report.error(storage.position(),
                 {"missing_key", fmt::format("{} does not say which {} storage to mount", storage.path(), kind.type),
                  fmt::format("add {} with the {} of the existing storage", kind.settings, kind.existing_id)});
  }
}

Deletion read_deletion(const Setting& settings, const StorageKind& kind, Report& report) {
  if (settings.key().find("DeletionPolicy") == nullptr) return Deletion::keep;
  const Setting policy = settings["DeletionPolicy"];
  if (policy.text() != "Delete") return Deletion::keep;
  if (!settings[kind.existing_id].is_set()) return Deletion::remove;
  report.warning(policy.position(),
                 {"existing_storage_kept",
                  fmt::format("{} is Delete, but neap never deletes storage that it did not make", policy.path()),
                  "remove DeletionPolicy"});
  return Deletion::keep;
}

void check_overlaps(const std::vector<Setting>& items, const std::vector<Mount>& mounts, Report& report) {
  std::map<std::string_view, std::size_t> first_at;
  for (std::size_t i = 0; i < mounts.size(); ++i) first_at.emplace(mounts[i].path, i);
  for (std::size_t i = 0; i < mounts.size(); ++i) {
    const std::string_view path = mounts[i].path;
    for (auto outer = path; !outer.empty(); outer = outer.substr(0, outer.rfind('/'))) {
      const auto other = first_at.find(outer);
      if (other == first_at.end() || other->second == i) continue;
      const bool is_same = outer == path;
      report.error(items[i]["MountDir"].value_position(),
                   {is_same ? "duplicate_mount_dir" : "nested_mount_dir",
                    fmt::format("{} is mounted at {}, {} {}", items[i].path(), excerpt(path),
                                is_same ? "as is" : "inside", items[other->second].path()),
                    "give each its own directory, neither inside the other"});
      break;
    }
  }
}

}  // namespace

std::vector<Mount> read_mounts(const Setting& shared_storage, Report& report) {
  const auto items = with_distinct_names(shared_storage.items(), report);
  std::vector<Mount> mounts;
  for (const Setting& storage : items) {
    Mount mount{.name = read_name(storage["Name"], report),
                .path = read_directory(storage["MountDir"], not_for_shared_storage, report)};
    const auto* const kind =
        std::ranges::find(storage_kinds, storage["StorageType"].text().value_or(""), &StorageKind::type);
    if (kind != std::end(storage_kinds)) {
      check_settings_fit(storage, *kind, report);
      mount.kind = kind->name_in_spec;
      mount.deletion = read_deletion(storage[kind->settings], *kind, report);
    }
    mounts.push_back(std::move(mount));
  }
  check_overlaps(items, mounts, report);
  return mounts;
}

std::vector<std::string> disposable_storage(const Setting& shared_storage) {
  std::vector<std::string> names;
  for (const Setting& storage : shared_storage.items()) {
    for (const StorageKind& kind : storage_kinds) {
      const Setting settings = storage[kind.settings];
      if (storage["StorageType"].text() == kind.type && settings.key().find("DeletionPolicy") != nullptr &&
          !settings["DeletionPolicy"].is_set() && !settings[kind.existing_id].is_set())
        names.push_back(storage["Name"].text().value_or(""));
    }
  }
  return names;
}

void note_unrehearsed_snapshots(const Setting& shared_storage, Report& report) {
  for (const Setting& storage : shared_storage.items()) {
    const Setting policy = storage["EbsSettings"]["DeletionPolicy"];
    if (policy.text() != "Snapshot") continue;
    report.note(
        policy.position(),
        {"not_rehearsed", fmt::format("{} is not rehearsed: the storage is kept instead of a snapshot", policy.path()),
         "to delete the data as well, pass --delete-data to neap down"});
  }
}

std::string read_scratch(const Setting& mount_dir, Report& report) {
  return read_directory(mount_dir, not_for_scratch, report);
}

void check_scratch_is_not_shared(const Setting& shared_storage, const Spec& spec, Report& report) {
  std::set<std::string_view> scratches{spec.head.scratch};
  for (const Partition& partition : spec.scheduling.partitions) {
    for (const Nodeset& nodeset : partition.nodesets) scratches.insert(nodeset.machine.scratch);
  }
  for (const Setting& storage : shared_storage.items()) {
    const Setting mount_dir = storage["MountDir"];
    const auto path = absolute_and_normal(mount_dir.text().value_or(""));
    const auto hidden = std::ranges::find_if(scratches, [&](auto scratch) { return is_at_or_under(scratch, path); });
    if (hidden == scratches.end()) continue;
    report.warning(
        mount_dir.value_position(),
        {"scratch_is_shared",
         fmt::format("{} takes the place of {}, each node's own scratch directory", storage.path(), excerpt(*hidden)),
         "if jobs need both, set EphemeralVolume.MountDir to another directory"});
  }
}

}  // namespace neap::formats::parallelcluster
