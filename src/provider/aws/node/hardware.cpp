#include "provider/aws/node/hardware.h"

#include <algorithm>

#include "base/text.h"

namespace neap::provider::aws {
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
          .has_own_boot_time = !container};
}

Result<std::vector<Path>> find_gpu_devices(int count) {
  std::vector<Path> devices;
  devices.reserve(count);
  for (int i = 0; i < count; ++i) devices.emplace_back(fmt::format("/dev/nvidia{}", i));
  if (std::ranges::all_of(devices, path_exists)) return devices;
  // The driver makes its device files only when it is first used.
  const auto listed = output_of({.argv = {"nvidia-smi", "-L"}}, 5min);
  const auto found = std::ranges::count_if(devices, path_exists);
  if (found == count) return devices;
  return fail("boot_failed",
              fmt::format("the instance type has {}, but the node has device files for {}: {}", counted(count, "GPU"),
                          found, listed ? trim(*listed) : listed.error().cause),
              "use an image whose NVIDIA driver supports this instance type");
}

}  // namespace neap::provider::aws
