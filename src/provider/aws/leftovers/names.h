#pragma once

#include <set>

#include "provider/aws/site.h"

namespace neap::provider::aws {

// Every cluster that may have anything in the region, even with no store and no volume. Its own listing tells.
Result<std::set<ClusterName>> names_with_anything(const Site& site);

// The names of the log groups that start so.
Result<std::vector<std::string>> log_groups_below(const Site& site, std::string_view prefix);

}  // namespace neap::provider::aws
