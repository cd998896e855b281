#include "provider/aws/node/volumes.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "provider/aws/node/node.h"
#include "provider/cloud/guest/mount_table.h"
#include "provider/cloud/guest/volume.h"
#include "sandbox/mounts.h"

namespace neap::provider::aws {
namespace {

constexpr std::string_view raid_member = "linux_raid_member";
constexpr std::string_view partitioned = "partitions";

Path array_of(const Mount& mount) { return "/dev/md/neap-" + served_path(mount).filename().native(); }

bool is_present(const Path& device) {
  std::error_code unknown;
  return exists(device, unknown);
}

Result<Path> await_volume(const AttachedVolume& volume, Duration patience) {
  // Nitro names it by its id, and Xen as it was asked to.
  const std::array names{device_names(volume.id).front(), Path(volume.device)};
  const auto* found = names.end();
  if (wait_until([&] { return (found = std::ranges::find_if(names, is_present)) != names.end(); }, Deadline(patience)))
    return *found;
  return fail("boot_failed",
              fmt::format("the volume {} was not attached within {}", volume.id, format_duration(patience)),
              "run neap up again, which attaches it");
}

Result<std::string> probe_content(const Path& device) {
  NEAP_TRY(check_readable(device));
  return content_of(NEAP_TRY(run({.argv = {"blkid", "-p", "-o", "export", device}}, 2min)), device);
}

// udev starts an array, or part of one, under a name of its own as its members appear.
void stop_arrays_over(const Path& member) {
  std::error_code unknown;
  const Path holders = "/sys/class/block" / canonical(member, unknown).filename() / "holders";
  for (const std::string& holder : list_directory(holders).value_or(std::vector<std::string>{}))
    std::ignore = run({.argv = {"mdadm", "--stop", "/dev/" + holder}}, 1min);
}

Result<Path> start_array(const Mount& mount, const std::vector<Path>& members) {
  Path array = array_of(mount);
  if (is_present(array) && probe_content(array)) return array;
  if (!find_program("mdadm"))
    return fail("no_client_tools", "the image lacks mdadm", "install mdadm, in the image or in OnNodeStart");
  std::vector<std::string> contents;
  contents.reserve(members.size());
  for (const Path& member : members) contents.push_back(NEAP_TRY(probe_content(member)));
  const auto are_all = [&](std::string_view content) {
    return std::ranges::count(contents, content) == std::ssize(contents);
  };
  if (!are_all("") && !are_all(raid_member)) {
    return fail(
        "boot_failed",
        fmt::format("its volumes are neither all blank nor all of an array, so they were left as they are: '{}'",
                    fmt::join(contents, "', '")),
        "repair the array with mdadm, or give the storage another Name to start with an empty one");
  }
  Command mdadm{.argv = {"mdadm", are_all("") ? "--create" : "--assemble", array, "--run"}};
  if (are_all("")) {
    mdadm.argv.insert(mdadm.argv.end(),
                      {"--metadata=1.2", "--homehost=any", fmt::format("--level={}", *mount.aws.raid_level),
                       fmt::format("--raid-devices={}", members.size())});
  }
  mdadm.argv.insert(mdadm.argv.end(), members.begin(), members.end());
  if (find_program("udevadm")) std::ignore = run({.argv = {"udevadm", "settle", "--timeout=30"}}, 1min);
  std::ranges::for_each(members, stop_arrays_over);
  NEAP_TRY(output_of(mdadm, 5min));
  return array;
}

struct FileSystem {
  Path device;
  std::string type;
};

Result<FileSystem> file_system_on(Path device) {
  std::string type = NEAP_TRY(probe_content(device));
  if (type.empty()) {
    NEAP_TRY(output_of({.argv = {"mkfs.ext4", "-q", "-F", "-m", "0", "-E", "nodiscard", device}}, 30min));
    return FileSystem{device, "ext4"};
  }
  if (type == partitioned) {
    device += device.parent_path() == "/dev" ? "1" : "-part1";
    if (wait_until([&] { return is_present(device); }, Deadline(10s))) type = NEAP_TRY(probe_content(device));
  }
  if (std::ranges::count(words_of("ext2 ext3 ext4 xfs btrfs"), type) > 0) return FileSystem{device, type};
  return fail("boot_failed",
              fmt::format("{} holds {}, which neap cannot mount, so it was left as it is", device,
                          type.empty() ? "no file system" : type),
              "use a volume with ext4 or XFS on all of it or on its first partition");
}

// A larger volume is no use until its file system fills it. One that cannot grow still serves.
void fill_volume(const Mount& mount, const FileSystem& system) {
  if (mount.aws.size_gib == 0 || mount.aws.raid_level) return;
  const Command grow = system.type == "xfs" ? Command{.argv = {"xfs_growfs", served_path(mount)}}
                                            : Command{.argv = {"resize2fs", system.device}};
  if (const auto grown = output_of(grow, 30min); !grown) log("cannot grow {}: {}", mount.path, grown.error().cause);
}

}  // namespace

Path served_path(const Mount& mount) {
  return "/srv/neap/" + short_digest(fmt::format("{} {}", mount.aws.existing, mount.name));
}

Result<std::string> content_of(const Output& probe, const Path& device) {
  if (content_from_probe(probe, device) == VolumeContent::blank) return "";
  for (const std::string_view key : {"TYPE=", "PTTYPE="}) {
    for (const auto fact : lines_of(probe.out)) {
      if (probe.exit.succeeded() && fact.starts_with(key) && fact != key)
        return std::string(key == "TYPE=" ? fact.substr(key.size()) : partitioned);
    }
  }
  return fail("boot_failed",
              fmt::format("it is unclear what {} holds, so it was left as it is; blkid exited with status {}: {}{}",
                          device, probe.exit.status, fmt::join(lines_of(probe.out), " "), trim(probe.err)),
              "repair the volume on another instance");
}

Result<> mount_volumes(const Mount& mount, const std::vector<AttachedVolume>& volumes, Duration patience) {
  std::vector<Path> devices;
  devices.reserve(volumes.size());
  for (const AttachedVolume& volume : volumes) devices.push_back(NEAP_TRY(await_volume(volume, patience)));
  const Path device = mount.aws.raid_level ? NEAP_TRY(start_array(mount, devices)) : devices.at(0);
  const Path path = served_path(mount);
  const auto mounted = NEAP_TRY(type_mounted_at(path));
  if (mounted) {
    fill_volume(mount, {device, *mounted});
    return {};
  }
  const FileSystem system = NEAP_TRY(file_system_on(device));
  NEAP_TRY(make_directory(path));
  NEAP_TRY(output_of({.argv = {"mount", "-t", system.type, "-o", "noatime", system.device, path}}, 10min));
  fill_volume(mount, system);
  return {};
}

Result<> release_volumes(const Mount& mount) {
  const Path path = served_path(mount);
  if (const auto directory = open_file(path, O_RDONLY | O_DIRECTORY))
    NEAP_TRY(checked(syncfs(directory->get()), fmt::format("write out {}", mount.path)));
  NEAP_TRY(sandbox::detach(path));
  // It stays while someone has a file open there.
  if (is_present(array_of(mount))) std::ignore = run({.argv = {"mdadm", "--stop", array_of(mount)}}, 1min);
  return {};
}

}  // namespace neap::provider::aws
