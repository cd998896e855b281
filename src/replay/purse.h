#pragma once

// What the caps on spend leave, by the planner's own rule.

#include "base/clock.h"
#include "spec/spec.h"

namespace neap::replay {

class Purse {
 public:
  explicit Purse(Caps caps) : caps_(caps) {}

  // True if a month has begun or its cap has been spent. `now` must not pass `next_change`.
  bool advance(Time now);
  // Time::max() if there is no monthly cap.
  Time next_change() const;

  void add_rate(Dollars hourly) { rate_ += hourly; }
  // By how much the hourly cost may rise. It is infinite without a cap.
  Dollars room() const;
  bool is_spent() const { return is_spent_; }

 private:
  Caps caps_;
  Dollars rate_ = 0;
  Dollars month_ = 0;
  bool is_spent_ = false;
  Time now_;
  Time month_end_ = Time::min();
};

}  // namespace neap::replay
