#pragma once

// What the verbs about a running cluster have to look up.

#include "deploy/health.h"
#include "slurm/installation.h"

namespace neap::cli {

Result<deploy::Health> examine_or_explain(provider::Cluster& cluster, const ClusterName& name);
// One of the spec, or one that still has an instance.
Result<NodeName> node_named(const std::string& name, const deploy::Health& health);
// The cluster's Slurm, through its head node. It refers to both arguments.
Result<slurm::Installation> slurm_of(provider::Cluster& cluster, const deploy::Health& health);
Result<std::vector<Event>> events_of(provider::Cluster& cluster);

}  // namespace neap::cli
