#pragma once

#include "base/finding.h"
#include "spec/prices.h"

namespace neap::cli {

// The prices of all that `spec` can have: `given`, from the user's price file, and for the rest the cloud's, through
// the cache in NEAP_HOME. What cannot be had stays unknown, and `findings` says why.
Prices load_prices(const Spec& spec, const Prices& given, std::vector<Finding>& findings);

}  // namespace neap::cli
