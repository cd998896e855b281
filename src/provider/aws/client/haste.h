#pragma once

#include "base/clock.h"

namespace neap::provider::aws::client {

// While one lives, a call of its thread's is repeated for seconds rather than minutes. For what may go unanswered.
class Haste {
 public:
  Haste();
  Haste(const Haste&) = delete;
  Haste& operator=(const Haste&) = delete;
  ~Haste();

  // Whether a call that has taken so long is to be given up.
  static bool is_overdue(Duration elapsed);
};

}  // namespace neap::provider::aws::client
