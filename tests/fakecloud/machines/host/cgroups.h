#pragma once

// systemd needs a cgroup of its own. All of a cloud's are below one child of fakecloud's own cgroup.

#include "base/files.h"

namespace neap::fakecloud {

Result<Path> cgroup_of_cloud(pid_t host);
Result<> delegate_cgroup(const Path& cgroup, Owner owner);
// With all below it. It waits for processes that are still ending.
Result<> remove_cgroup(const Path& cgroup);

}  // namespace neap::fakecloud
