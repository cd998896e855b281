#pragma once

#include "base/process.h"
#include "spec/spec.h"

namespace neap::provider::gcp {

// `up` has waited for the storage that it makes, so a mount that fails for this long has a cause.
inline constexpr Duration longest_mount = 90s;

// Pure. `share.server` is filled in.
Command mount_command(const GcpShare& share, const Path& path);

// Leaves it alone if such a file system is mounted there.
Result<> mount_share(const ClusterName& cluster, GcpShare share, const Path& path, Duration patience);

}  // namespace neap::provider::gcp
