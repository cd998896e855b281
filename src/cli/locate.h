#pragma once

#include "cli/arguments.h"
#include "provider/provider.h"
#include "spec/cluster_name.h"

namespace neap::cli {

// With NEAP_HOME made absolute.
Result<provider::Location> location_of(ProviderKind provider, const std::string& region, const std::string& project);

struct NamedCluster {
  ClusterName name;
  provider::Cluster cluster;
};

// "on this machine", "in eu-west-1", "in the project hpc-lab".
std::string place_of(const provider::Location& location);
// The flag that names it, if any: " --region eu-west-1".
std::string flag_for(const provider::Location& location);
// Says where neap looked, since the cluster may well be running somewhere else.
Error absence_of(const ClusterName& name, const provider::Location& location);

// One name for two clusters would hide one of them from `list` and `down`.
Result<> check_name_is_free(const ClusterName& name, const provider::Location& location);
// A local cluster may have the name of one in a cloud, as when it rehearses that one's file. This warns of it.
Result<std::optional<Finding>> namesake_in_a_cloud(const ClusterName& name, const provider::Location& location);
// So that later verbs find a cloud's cluster by its name alone.
Result<> remember(const ClusterName& name, const provider::Location& location);
Result<> forget(const ClusterName& name, const provider::Location& location);
// Those that NEAP_HOME knows to be in a cloud.
Result<std::map<ClusterName, provider::Location>> remembered_clusters();

// The one that the flags name, or else this machine and wherever NEAP_HOME remembers a cluster.
Result<std::vector<provider::Location>> locations_to_list(const Arguments& arguments);

// Where the flags or NEAP_HOME say that the cluster `arguments.name` is.
Result<provider::Location> location_named(const Arguments& arguments);
// For the verbs that take a NAME. It calls a cloud only if a flag names one, or NEAP_HOME remembers the cluster there.
Result<NamedCluster> open_named(const Arguments& arguments);

}  // namespace neap::cli
