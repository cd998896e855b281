#include "cgroups.h"

#include <unistd.h>

#include "base/text.h"

namespace neap::fakecloud {
namespace {

bool try_removing(const Path& cgroup) {
  std::error_code gone;
  for (const auto& name : list_directory(cgroup).value_or(std::vector<std::string>{})) {
    if (is_directory(cgroup / name, gone)) try_removing(cgroup / name);
  }
  return rmdir(cgroup.c_str()) == 0 || errno == ENOENT;
}

}  // namespace

Result<Path> cgroup_of_cloud(pid_t host) {
  const std::string memberships = NEAP_TRY(read_file("/proc/self/cgroup"));
  for (const Path top : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
    if (!path_exists(top / "cgroup.controllers")) continue;
    for (const auto line : lines_of(memberships)) {
      if (line.starts_with("0::/")) return top / line.substr(4) / fmt::format("fakecloud-{}", host);
    }
  }
  return fail("sandbox", "the machines need cgroups of version 2, and none are mounted");
}

Result<> delegate_cgroup(const Path& cgroup, Owner owner) {
  NEAP_TRY(make_directory(cgroup, 0755, owner));
  return checked(chown((cgroup / "cgroup.procs").c_str(), owner.user, owner.group), fmt::format("delegate {}", cgroup));
}

Result<> remove_cgroup(const Path& cgroup) {
  if (wait_until([&] { return try_removing(cgroup); }, Deadline(30s))) return {};
  return system_failure(fmt::format("remove {}", cgroup));
}

}  // namespace neap::fakecloud
