#include "deploy/stored_prices.h"

#include "base/document.h"
#include "protocol/store_documents.h"

namespace neap::deploy {

Prices stored_prices(provider::ObjectStore& store) {
  const auto stored = store.get(store_key::prices);
  return stored && *stored ? decode<Prices>((*stored)->content).value_or(Prices{}) : Prices{};
}

Result<> store_prices(provider::ObjectStore& store, const Prices& prices) {
  if (prices.empty()) return {};
  Prices stored = stored_prices(store);
  stored.as_of = prices.as_of;  // a later date alone is no change
  if (stored == prices) return {};
  return store.put(store_key::prices, encode(prices));
}

}  // namespace neap::deploy
