#pragma once

#include "provider/gcp/site.h"
#include "provider/provider.h"

namespace neap::provider::gcp {

Result<Site> open_site(const Location& location, const ClusterName& name);
Result<Cluster> open_cluster(const Location& location, const ClusterName& name);
Result<std::vector<ClusterName>> list_clusters(const Location& location);
Result<Grounds> open_grounds(const Location& location);
Result<HeadView> open_head_view(const BootData& boot);
std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments);

}  // namespace neap::provider::gcp
