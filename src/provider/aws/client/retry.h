#pragma once

#include <optional>

#include "base/clock.h"
#include "provider/aws/client/api.h"

namespace neap::provider::aws::client {

// How one attempt failed.
enum class Mishap {
  lasting,
  unreachable,  // nothing was sent
  throttled,
  fault,  // of AWS's, perhaps after it acted
  no_reply,
};

// Decides whether one call is tried again.
class Retries {
 public:
  explicit Retries(Repeat repeat) : repeat_(repeat) {}

  // The longest pause before the next attempt, or none to give up. `elapsed` counts from the first attempt.
  std::optional<Duration> after(Mishap mishap, Duration elapsed);
  // Whether to say "it may have happened" rather than pass on the last failure.
  bool outcome_is_unknown() const;

 private:
  bool worth_repeating(Duration elapsed) const;

  Repeat repeat_;
  Mishap last_ = Mishap::lasting;
  int failures_ = 0;
  int alike_in_a_row_ = 0;
  Duration alike_since_{};
  bool may_have_acted_ = false;
};

}  // namespace neap::provider::aws::client
