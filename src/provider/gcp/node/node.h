#pragma once

#include "provider/gcp/site.h"
#include "provider/node_environment.h"

namespace neap::provider::gcp {

// The cluster as one of its VMs sees it.
Result<Site> open_own_site(const ClusterName& cluster);
Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot);

}  // namespace neap::provider::gcp
