#pragma once

#include <set>

#include "sim/dice.h"

namespace neap::sim {

enum class Mishap {
  throttling,
  stale_listing,
  empty_listing,
  partial_listing,
  lost_reply,
  shortage,
  reclaim,
  death,
  hang,
  failed_boot,
  silent_boot,
  stuck_cleanup,
  stray_instance,
  latch,
  operators_drain,
  controller_crash,
  slurmctld_crash,
  full_disk,
};
inline constexpr int mishap_count = static_cast<int>(Mishap::full_disk) + 1;

// Each history has only some kinds, so that rare ones are not always drowned by the rest.
class Mishaps {
 public:
  explicit Mishaps(Dice& dice) : dice_(dice) {}

  bool strikes(Mishap mishap, int one_in) { return kinds.contains(mishap) && dice_.one_in(one_in); }

  std::set<Mishap> kinds;

 private:
  Dice& dice_;
};

// Faults in the code under test. They sit between the keeper and the models, and show that the invariants can fail.
enum class PlantedBug { none, failed_listing_is_empty, no_idempotency_token, no_latch_cure, spend_not_kept };

}  // namespace neap::sim
