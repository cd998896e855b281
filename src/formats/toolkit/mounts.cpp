#include "formats/toolkit/mounts.h"

#include <algorithm>

#include "base/digest.h"
#include "formats/directories.h"
#include "formats/toolkit/gcp/storage.h"

namespace neap::formats::toolkit {
namespace {

std::optional<std::string> read_path(const Fields& record) {
  const auto text = record.required_text("local_mount");
  if (!text) return std::nullopt;
  std::string path = absolute_and_normal(*text);
  if (!text->starts_with('/') || !is_usable_directory(path) || has_control_character(path) ||
      path.size() > longest_path) {
    record.refuse("local_mount", "bad_value", "which is not a plain, absolute path", "write one such as /data");
  } else if (is_reserved_directory(path, "/slurm /usr/local")) {
    record.refuse("local_mount", "reserved_mount_dir", "which is reserved for the system",
                  "choose a directory of its own, such as /data");
  } else {
    return path;
  }
  return std::nullopt;
}

}  // namespace

void Mounts::add(const Fields& owner, std::string_view input, const std::string& group) {
  for (const Fields& record : owner.records(input)) {
    const auto path = read_path(record);
    if (!path) continue;
    // Data is kept under the name of its module, or else of its place.
    const std::string name = record.has("neap_module") ? record.label() : *path;
    const GcpShare share = is_on_gcp_ ? share_of(record) : GcpShare{};
    const auto is_same = [&](const Mount& mount) {
      if (!share.fs_type.empty()) return mount.gcp == share;
      return mount.name == name || mount.name == name + *path;
    };
    const auto is_there = [&](const Mount& mount) { return mount.groups.empty() || mount.groups.back() == group; };
    auto& here = by_path_[*path];
    if (const auto rival = std::ranges::find_if(here, is_there); rival != here.end()) {
      // A record that the blueprint writes out may differ from a module's in its options alone.
      const bool has_one_source = std::tie(share.store, share.server, share.remote) ==
                                  std::tie(rival->gcp.store, rival->gcp.server, rival->gcp.remote);
      if (is_same(*rival) || (has_one_source && (name == *path || rival->name == *path))) continue;
      report_.error(record.position("local_mount"),
                    {"duplicate_mount_dir",
                     fmt::format("{} is mounted at {}, as is {}", name, excerpt(*path), excerpt(rival->name)),
                     "give each its own directory"});
    } else if (const auto same = std::ranges::find_if(here, is_same); same != here.end()) {
      same->groups.push_back(group);
    } else {
      std::string unique = names_.contains(name) ? name + *path : name;
      if (is_on_gcp_ && names_.contains(unique)) unique += "-" + short_digest(group);
      names_.insert(unique);
      here.push_back({.name = std::move(unique),
                      .path = *path,
                      .kind = record.text(record.has("neap_kind") ? "neap_kind" : "fs_type").value_or("nfs"),
                      .groups = std::vector<std::string>(group.empty() ? 0 : 1, group),
                      .gcp = share});
    }
  }
}

std::vector<Mount> Mounts::all() const {
  std::vector<Mount> mounts;
  for (const auto& entry : by_path_) mounts.insert(mounts.end(), entry.second.begin(), entry.second.end());
  return mounts;
}

}  // namespace neap::formats::toolkit
