#pragma once

#include "base/finding.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

// Asks IAM's simulator whether the caller may do all that the file needs. `spec` has its account, partition and region.
std::vector<Finding> check_permissions(const Site& site, const Spec& spec);

}  // namespace neap::provider::aws
