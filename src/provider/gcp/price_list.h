#pragma once

// Prices from the Cloud Billing Catalog, which tells what a SKU is for only in its description.

#include "provider/gcp/client/api.h"
#include "spec/prices.h"

namespace neap::provider::gcp {

// Pure. A machine type's price is the sum of those of its cores, memory and GPUs.
void add_from_skus(const Value::List& skus, const std::string& region, const Prices& wanted, Prices& prices);

Result<> add_list_prices(Api& api, const std::string& region, const Prices& wanted, Prices& prices);

}  // namespace neap::provider::gcp
