#pragma once

// Which queue each job of a trace goes to, and what it needs there.

#include "replay/estate.h"
#include "replay/trace.h"

namespace neap::replay {

struct Need {
  int nodes = 1;
  Room each;
  bool exclusive = false;
  bool operator==(const Need&) const = default;

  Room taken_of(const Pool& pool) const { return exclusive ? pool.size : each; }
};

struct Task {
  const Job* job = nullptr;
  int queue = 0;
  Need need;
};

struct Admitted {
  std::vector<Task> tasks;  // in the trace's order
  std::vector<Finding> findings;
};

// A job that no nodes can ever run becomes no task, and is counted in a finding.
Admitted admit(const Trace& trace, const Estate& estate);

}  // namespace neap::replay
