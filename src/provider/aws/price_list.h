#pragma once

#include "provider/aws/site.h"
#include "spec/prices.h"

namespace neap::provider::aws {

// On-demand and storage prices from the Price List API, and each type's Spot price in its dearest zone from EC2.
Result<> add_list_prices(const Site& site, const Prices& wanted, Prices& prices);

}  // namespace neap::provider::aws
