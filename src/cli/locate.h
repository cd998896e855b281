#pragma once

#include "cli/arguments.h"
#include "provider/provider.h"

namespace neap::cli {

// With NEAP_HOME made absolute.
Result<provider::Location> location_of(ProviderKind provider);
Result<ClusterName> to_cluster_name(const std::string& text);

struct NamedCluster {
  ClusterName name;
  ProviderKind provider = ProviderKind::local;
  provider::Cluster cluster;
};

// For the verbs that take a NAME.
Result<NamedCluster> open_named(const Arguments& arguments);

}  // namespace neap::cli
