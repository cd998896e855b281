#pragma once

// What is yet to happen in a replay.

#include <queue>
#include <vector>

#include "base/clock.h"

namespace neap::replay {

// What falls on one moment happens in this order.
enum class Happening {
  job_ends,
  node_booted,
  instance_gone,
  job_starts,
  scheduling,
  backfill,
  node_resumed,
  node_idled,
  spare_idled,

};

struct Appointment {
  Time at;
  Happening what{};
  int subject = 0;  // a task or a node
  auto operator<=>(const Appointment&) const = default;
};

using Calendar = std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>>;

}  // namespace neap::replay
