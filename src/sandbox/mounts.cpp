#include "sandbox/mounts.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace neap::sandbox {

Result<> mount_new(const std::string& type, const Path& target, unsigned long flags, const std::string& options) {
  NEAP_TRY(make_directory(target));
  return checked(mount(type.c_str(), target.c_str(), type.c_str(), flags, options.c_str()),
                 fmt::format("mount {} on {}", type, target));
}

Result<> bind(const Path& source, const Path& target, Mode mode) {
  std::error_code unknown;
  const bool directory = is_directory(source, unknown);
  NEAP_TRY(make_directory(directory ? target : target.parent_path()));
  if (!path_exists(target)) NEAP_TRY(open_file(target, O_WRONLY | O_CREAT));
  const std::string action = fmt::format("mount {} on {}", source, target);
  NEAP_TRY(checked(mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr), action));
  if (mode == Mode::writable) return {};
  mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY};
  return checked(mount_setattr(AT_FDCWD, target.c_str(), AT_RECURSIVE, &read_only, sizeof read_only), action);
}

Result<> overlay(std::span<const Path> lowers, const Path& scratch, const Path& target) {
  NEAP_TRY(make_directory(scratch / "upper"));
  NEAP_TRY(make_directory(scratch / "work"));
  return mount_new(
      "overlay", target, 0,
      fmt::format("lowerdir={0},upperdir={1}/upper,workdir={1}/work,userxattr", fmt::join(lowers, ":"), scratch));
}

Result<> detach(const Path& target) {
  if (umount2(target.c_str(), MNT_DETACH) == 0 || errno == EINVAL || errno == ENOENT) return {};
  return system_failure(fmt::format("unmount {}", target));
}

Result<> replace_file(const Path& file, std::string_view content, mode_t mode) {
  const std::string action = fmt::format("replace {}", file);
  // A clone of the directory has none of the mounts in it, so it shows what they cover.
  const Fd bare(open_tree(AT_FDCWD, file.parent_path().c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC));
  NEAP_TRY(checked(bare.get(), action));
  const Path covered = bare.path() / file.filename();
  struct statx info{};
  NEAP_TRY(checked(statx(AT_FDCWD, file.c_str(), 0, 0, &info), action));
  if ((info.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0) return write_atomically(file, content, {.mode = mode});
  // Nothing can be renamed onto a mount point, but nobody sees this file until the mount is gone.
  Fd hidden = NEAP_TRY(open_file(covered, O_WRONLY | O_TRUNC));
  NEAP_TRY(write_all(hidden.get(), content, file.native()));
  NEAP_TRY(checked(fchmod(hidden.get(), mode), action));
  hidden.close();
  return detach(file);
}

Result<> share_mounts(const Path& target) {
  return checked(mount(nullptr, target.c_str(), nullptr, MS_SHARED, nullptr), fmt::format("share {}", target));
}

Result<> only_receive_mounts() {
  return checked(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "keep the node's mounts to itself");
}

Result<> make_mounts_private() {
  return checked(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make the sandbox's mounts private");
}

Result<> switch_root(const Path& root) {
  constexpr std::string_view action = "switch to the node's root";
  NEAP_TRY(checked(chdir(root.c_str()), action));
  NEAP_TRY(checked(syscall(SYS_pivot_root, ".", "."), action));
  NEAP_TRY(checked(umount2(".", MNT_DETACH), action));
  return checked(chdir("/"), action);
}

}  // namespace neap::sandbox
