#pragma once

// The prices that a cluster's controller and `down` reckon with.

#include "provider/object_store.h"
#include "spec/prices.h"

namespace neap::deploy {

// None if they cannot be read.
Prices stored_prices(provider::ObjectStore& store);
Result<> store_prices(provider::ObjectStore& store, const Prices& prices);

}  // namespace neap::deploy
