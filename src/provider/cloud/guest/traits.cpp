#include "provider/cloud/guest/traits.h"

#include <algorithm>

#include "base/text.h"

namespace neap::provider {
namespace {

// Version 2 lists its controllers; version 1 mounts each in a directory of its own.
bool has_controller(const Path& cgroups, std::string_view name) {
  const auto unified = read_file(cgroups / "cgroup.controllers");
  if (!unified) return path_exists(cgroups / name / "tasks");
  return std::ranges::count(words_of(*unified), name) > 0;
}

}  // namespace

Traits read_traits(const Path& root) {
  const Path cgroups = root / "sys/fs/cgroup";
  const bool container = path_exists(root / "run/systemd/container");
  return {.has_cgroups = has_controller(cgroups, "cpuset") && has_controller(cgroups, "memory"),
          .has_own_hardware = !container,
          .has_own_boot_time = !container,
          .has_own_drivers = true};
}

}  // namespace neap::provider
