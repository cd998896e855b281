#pragma once

#include "base/error.h"
#include "provider/share.h"
#include "spec/nodes.h"

namespace neap::provider::gcp {

// `up` has waited for the storage that it makes, so a mount that fails for this long has a cause.
inline constexpr Duration longest_mount = 90s;

// Pure. Storage that neap makes has no server yet.
std::vector<Share> shares_in(const NodeConfig& config);

Result<> mount_google_share(const ClusterName& cluster, Share share, Duration patience);

}  // namespace neap::provider::gcp
