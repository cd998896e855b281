#include "sandbox/mounts.h"

#include <fcntl.h>
#include <sys/mount.h>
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
