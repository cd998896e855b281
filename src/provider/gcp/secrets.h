#pragma once

// Secret Manager. A password that a blueprint holds goes into a secret of the cluster's.

#include "provider/gcp/making.h"

namespace neap::provider::gcp {

// The link of a secret that a spec names, with any version that it has.
std::string secret_link(const std::string& project, const ClusterName& cluster, const std::string& name);

// Pure. The cluster's own secret, which only the head's account reads.
void add_secret(Graph& graph, const Spec& spec);
// Pure. For the head's account: what lets it read the user's own secrets in the cluster's project.
Value::List secret_roles(const Spec& spec);

Result<std::string> make_secret(const Work& work, const std::string& value);
// Adds a version, unless the latest has that value.
Result<> set_secret(Api& api, const std::string& link, const std::string& value);
Result<std::string> read_secret(Api& api, const std::string& link);

}  // namespace neap::provider::gcp
