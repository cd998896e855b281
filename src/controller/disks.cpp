#include "controller/disks.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "protocol/layout.h"

namespace neap::controller {
namespace {

constexpr std::uint64_t reserve_size = 4 << 20;
// More than the reserve, so that giving that up does not hide the problem.
constexpr std::uint64_t least_free = 2 * reserve_size;

struct Room {
  std::uint64_t for_daemons = 0;
  std::uint64_t for_users = 0;
};

std::optional<Room> room_on(const char* path) {
  struct statvfs disk{};
  if (statvfs(path, &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  if (disk.f_files > 0 && disk.f_ffree == 0) return Room{};
  return Room{.for_daemons = disk.f_bfree * disk.f_frsize, .for_users = disk.f_bavail * disk.f_frsize};
}

Path reserve() { return Path(layout::controller_state) / "reserve"; }

void keep_reserve() {
  if (path_exists(reserve())) return;
  const auto file = open_file(reserve(), O_WRONLY | O_CREAT, 0600);
  if (file) posix_fallocate(file->get(), 0, reserve_size);
}

}  // namespace

void Disks::look() {
  full_.reset();
  warning_.reset();
  for (const char* path : {layout::logs, "/etc", layout::volume}) {
    const auto room = room_on(path);
    if (!room || room->for_daemons >= least_free) continue;
    full_ = {"disk_full",
             fmt::format(
                 "the head node's disk that holds {} is full; until it has room, neap launches and terminates nothing",
                 path == std::string_view(layout::volume) ? "/home and Slurm's state" : path),
             "delete files there; neap then goes on by itself"};
  }
  const auto volume = room_on(layout::volume);
  if (!volume) return;
  if (!full_ && volume->for_users < least_free)
    warning_ = {"home_full", Severity::warning,
                "/home is full; only the space that is reserved for Slurm and neap is left", "delete files there"};
  if (volume->for_daemons > 2 * least_free) keep_reserve();
  // Only after a moment, or whatever has filled the disk would take the reserve too.
  if (volume->for_daemons >= reserve_size / 16) return release_.reset();
  if (!release_) release_.emplace(500ms);
  if (release_->passed()) std::ignore = remove_tree(reserve());
}

}  // namespace neap::controller
