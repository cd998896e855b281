#include "controller/wishes.h"

#include <algorithm>

#include "protocol/layout.h"

namespace neap::controller {
namespace {

// An update's next stage follows within this, unless it waits for a boot.
constexpr Duration attention_span = 20s;
constexpr Duration update_period = 3s;
constexpr int looks_between_prices = 10;

}  // namespace

bool Wishes::doorbell_has_rung() {
  std::error_code absent;
  const auto rung = last_write_time(Path(layout::doorbell), absent);
  return !absent && std::exchange(rung_, rung) != rung;
}

Result<> Wishes::read_prices() {
  const auto stored = NEAP_TRY(store_.get(store_key::prices));
  if (stored) prices_ = NEAP_TRY(decode<Prices>(stored->content));
  next_prices_ = Deadline(looks_between_prices * pace_.routine);
  return {};
}

Result<> Wishes::refresh() {
  if (!doorbell_has_rung() && !next_look_.passed()) return {};
  const auto stored = store_.get(store_key::desired);
  if (stored && *stored && (*stored)->content != text_) {
    desired_ = NEAP_TRY(decode<Desired>((*stored)->content));
    next_prices_ = Deadline(0s);
    if (!std::exchange(text_, (*stored)->content).empty() || desired_.other) attention_ = Deadline(attention_span);
  }
  next_look_ = Deadline(is_attended()    ? pace_.urgent
                        : desired_.other ? std::min(pace_.routine, update_period)
                                         : pace_.routine);
  if (!NEAP_TRY(stored)) return fail("no_spec", "the store holds no cluster file", "run neap up again");
  // Only a cap cannot do without them.
  const auto priced = next_prices_.passed() ? read_prices() : Result<>{};
  return desired_.spec.caps == Caps{} ? Result<>{} : priced;
}

}  // namespace neap::controller
