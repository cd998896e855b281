#pragma once

// `check --online`: what in a project would stop or limit a cluster.

#include "base/finding.h"
#include "provider/gcp/site.h"

namespace neap::provider::gcp {

// Pure.
std::set<std::string> apis_needed(const Spec& spec);
std::set<std::string> permissions_needed(const Spec& spec);
// Pure. `quotas` are those of one region, as Compute lists them.
std::vector<Finding> quota_findings(const Spec& spec, const std::string& region, const Value& quotas);

Result<std::vector<Finding>> inspect_project(const Site& site, const Spec& spec);

}  // namespace neap::provider::gcp
