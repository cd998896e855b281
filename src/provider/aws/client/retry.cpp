#include "provider/aws/client/retry.h"

#include <algorithm>

#include "net/backoff.h"

namespace neap::provider::aws::client {
namespace {

constexpr Duration patience = 2min;
// A wrong endpoint or a missing network does not mend itself, and a person is waiting.
constexpr Duration patience_if_unreachable = 3s;
constexpr int most_unreachable = 6;
constexpr int most_without_reply = 8;

}  // namespace

std::optional<Duration> Retries::after(Mishap mishap, Duration elapsed) {
  ++failures_;
  if (std::exchange(last_, mishap) != mishap) {
    alike_in_a_row_ = 0;
    alike_since_ = elapsed;
  }
  ++alike_in_a_row_;
  may_have_acted_ = may_have_acted_ || mishap == Mishap::fault || mishap == Mishap::no_reply;
  if (elapsed >= patience || !worth_repeating(elapsed)) return std::nullopt;
  const int failures = mishap == Mishap::unreachable ? alike_in_a_row_ : failures_;
  return std::min(net::backoff_ceiling(failures), patience - elapsed);
}

bool Retries::worth_repeating(Duration elapsed) const {
  switch (last_) {
    case Mishap::lasting: return false;
    case Mishap::unreachable:
      return alike_in_a_row_ < most_unreachable && elapsed - alike_since_ < patience_if_unreachable;
    case Mishap::throttled: return true;
    case Mishap::fault: return repeat_ == Repeat::safely;
    case Mishap::no_reply: return repeat_ == Repeat::safely && alike_in_a_row_ < most_without_reply;
  }
  std::unreachable();
}

bool Retries::outcome_is_unknown() const {
  switch (last_) {
    case Mishap::lasting: return false;
    case Mishap::unreachable:
    case Mishap::throttled: return may_have_acted_;
    case Mishap::fault:
    case Mishap::no_reply: return true;
  }
  std::unreachable();
}

}  // namespace neap::provider::aws::client
