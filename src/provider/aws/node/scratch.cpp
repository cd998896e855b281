#include "provider/aws/node/scratch.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "provider/cloud/guest/mount_table.h"
#include "provider/cloud/guest/volume.h"

namespace neap::provider::aws {
namespace {

constexpr auto scratch_array = "/dev/md/neap-scratch";

// udev gives each disk several links.
Result<std::set<Path>> instance_disks() {
  const Path links = "/dev/disk/by-id";
  std::set<Path> disks;
  for (const std::string& name : NEAP_TRY(list_directory(links))) {
    if (!name.starts_with("nvme-Amazon_EC2_NVMe_Instance_Storage_") || name.contains("-part")) continue;
    std::error_code gone;
    if (Path disk = canonical(links / name, gone); !gone) disks.insert(std::move(disk));
  }
  return disks;
}

Result<std::optional<VolumeContent>> content_of(const Path& disk) {
  NEAP_TRY(check_readable(disk));
  const auto content = content_from_probe(NEAP_TRY(run({.argv = {"blkid", "-p", "-o", "export", disk}}, 2min)), disk);
  return content ? std::optional(*content) : std::nullopt;
}

// None if a script has taken a disk. After a reboot, udev has put the array together again.
Result<std::optional<Path>> join_disks(const std::set<Path>& disks) {
  if (disks.size() == 1) return *disks.begin();
  if (path_exists(scratch_array)) return scratch_array;
  Command create{.argv = {"mdadm", "--create", scratch_array, "--run", "--level=0", "--homehost=any",
                          fmt::format("--raid-devices={}", disks.size())}};
  for (const Path& disk : disks) {
    if (NEAP_TRY(content_of(disk)) != VolumeContent::blank) return std::nullopt;
    create.argv.push_back(disk);
  }
  if (!find_program("mdadm")) {
    log("the image lacks mdadm, so scratch gets only one of {}", counted(disks.size(), "disk"));
    return *disks.begin();
  }
  NEAP_TRY(output_of(create, 2min));
  return scratch_array;
}

bool is_mounted_anywhere(const Path& device) {
  return output_of({.argv = {"findmnt", "--source", device}}, 30s).has_value();
}

}  // namespace

Result<> mount_instance_store(const NodeConfig& config) {
  const std::string& scratch = config.machine.scratch;
  const auto covers = [&](const Mount& mount) { return (scratch + "/").starts_with(mount.path + "/"); };
  if (scratch.empty() || std::ranges::any_of(config.mounts, covers) || NEAP_TRY(type_mounted_at(scratch))) return {};
  const auto disks = NEAP_TRY(instance_disks());
  if (disks.empty()) return {};
  const auto device = NEAP_TRY(list_directory(scratch)).empty() ? NEAP_TRY(join_disks(disks)) : std::nullopt;
  const auto content = device && !is_mounted_anywhere(*device) ? NEAP_TRY(content_of(*device)) : std::nullopt;
  if (!content) {
    log("{} or the instance's own disks are in use already, and are left as they are", scratch);
    return {};
  }
  if (content == VolumeContent::blank)
    NEAP_TRY(output_of({.argv = {"mkfs.ext4", "-q", "-F", "-m", "0", "-E", "nodiscard", *device}}, 10min));
  NEAP_TRY(make_directory(scratch));
  NEAP_TRY(output_of({.argv = {"mount", "-t", "ext4", "-o", "noatime", *device, scratch}}, 2min));
  return checked(chmod(scratch.c_str(), 01777), fmt::format("open {} to all users", scratch));
}

}  // namespace neap::provider::aws
