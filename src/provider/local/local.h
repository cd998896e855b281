#pragma once

// The provider whose instances are sandboxes on this machine.

#include "provider/provider.h"

namespace neap::provider::local {

Cluster open_cluster(const Path& home, const ClusterName& name);
Result<std::vector<ClusterName>> list_clusters(const Path& home);
Grounds open_grounds(const Path& home);
HeadView open_head_view();
std::unique_ptr<NodeEnvironment> open_node_environment();
std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments);

}  // namespace neap::provider::local
