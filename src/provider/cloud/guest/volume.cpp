#include "provider/cloud/guest/volume.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/accounts.h"
#include "base/text.h"
#include "provider/cloud/guest/mount_table.h"

namespace neap::provider {
namespace {

constexpr Duration attach_timeout = 10min;
constexpr int blkid_found_nothing = 2;

Result<Path> await_device(std::string_view volume_id, const std::vector<Path>& names) {
  auto found = names.end();
  const auto attached = [&] {
    std::error_code unknown;
    found = std::ranges::find_if(names, [&](const Path& name) { return exists(name, unknown); });
    return found != names.end();
  };
  if (wait_until(attached, Deadline(attach_timeout))) return *found;
  return fail("boot_failed",
              fmt::format("the state volume {} was not attached within {}", volume_id, format_duration(attach_timeout)),
              "run neap up again, which attaches it");
}

Result<> format_if_blank(const Path& device) {
  NEAP_TRY(check_readable(device));
  const Output probe = NEAP_TRY(run({.argv = {"blkid", "-p", "-o", "export", device}}, 2min));
  if (NEAP_TRY(content_from_probe(probe, device)) != VolumeContent::blank) return {};
  NEAP_TRY(output_of({.argv = {"mkfs.ext4", "-q", "-F", "-L", "neap", "-E", "nodiscard", device}}, 10min));
  return {};
}

// Under another name until it is whole, so that a copy that was cut short is made again.
Result<> copy_home_once() {
  if (path_exists(volume_home)) return {};
  const Path partial = volume_home.native() + ".partial";
  NEAP_TRY(remove_tree(partial));
  NEAP_TRY(output_of({.argv = {"cp", "-a", "/home/.", partial}}, 30min));
  const Fd volume = NEAP_TRY(open_file(layout::volume, O_RDONLY | O_DIRECTORY));
  NEAP_TRY(checked(syncfs(volume.get()), "write the state volume"));
  return rename_path(partial, volume_home);
}

}  // namespace

Result<> check_readable(const Path& device) {
  const Fd file = NEAP_TRY(open_file(device, O_RDONLY));
  std::array<char, 4096> start{};
  const auto got = read(file.get(), start.data(), start.size());
  if (got > 0) return {};
  return system_failure(fmt::format("read {}", device), got == 0 ? ENODATA : errno);
}

Result<VolumeContent> content_from_probe(const Output& probe, const Path& device) {
  const auto facts = lines_of(probe.out);
  if (probe.exit.succeeded() && std::ranges::find(facts, "TYPE=ext4") != facts.end()) return VolumeContent::ext4;
  if (probe.exit.status == blkid_found_nothing && !probe.exit.timed_out && facts.empty() && trim(probe.err).empty()) {
    return VolumeContent::blank;
  }
  return fail(
      "boot_failed",
      fmt::format("the state volume at {} is neither blank nor ext4, so it was left as it is; blkid exited with "
                  "status {}: {}{}",
                  device, probe.exit.status, fmt::join(facts, " "), trim(probe.err)),
      "repair the volume on another instance, or delete it to start with an empty one");
}

Result<> mount_state_volume(std::string_view volume_id, const std::vector<Path>& device_names) {
  if (!NEAP_TRY(type_mounted_at(layout::volume))) {
    const Account slurm = NEAP_TRY(find_account("slurm"));
    const Path device = NEAP_TRY(await_device(volume_id, device_names));
    NEAP_TRY(format_if_blank(device));
    NEAP_TRY(make_directory(layout::volume));
    // With the reserved blocks, Slurm can still save its state when users have filled /home.
    const std::string options = fmt::format("noatime,resuid={}", slurm.ids.user);
    NEAP_TRY(output_of({.argv = {"mount", "-t", "ext4", "-o", options, device, layout::volume}}, 10min));
  }
  return copy_home_once();
}

}  // namespace neap::provider
