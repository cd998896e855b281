#pragma once

// Finds and deletes what ParallelCluster has made in a region.

#include "provider/aws/leftovers/abandoned.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

// Of all its clusters, alive or not.
Result<std::vector<Trace>> find_traces(const Site& site);
// Ask after the traces: a cluster's stack is older than any of them.
Result<Living> find_living(const Site& site, std::span<const ClusterName> own_clusters);
// All of one stage.
Result<> remove_traces(const Site& site, std::span<const Found> found);

}  // namespace neap::provider::aws
