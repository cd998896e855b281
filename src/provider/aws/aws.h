#pragma once

// The provider that calls AWS's own APIs.

#include "provider/aws/site.h"
#include "provider/provider.h"

namespace neap::provider::aws {

Result<Site> open_site(const Location& location, const ClusterName& name);
// The region's buckets whose names are like neap's.
Result<std::vector<std::string>> list_stores(Api& api);
Result<Cluster> open_cluster(const Location& location, const ClusterName& name);
Result<std::vector<ClusterName>> list_clusters(const Location& location);
Result<std::vector<ClusterName>> clusters_in(const Site& site);
Result<Grounds> open_grounds(const Location& location);
Result<HeadView> open_head_view(const BootData& boot);
std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments);

}  // namespace neap::provider::aws
