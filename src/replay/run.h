#pragma once

// One replay: Slurm's scheduling and power saving, from event to event, around the real planner.

#include "replay/admission.h"
#include "replay/meter.h"
#include "replay/sweep.h"

namespace neap::replay {

struct Turn {
  std::optional<Time> started;
  std::vector<std::pair<int, int>> pools;  // each, and how many of its nodes the job had
};

struct History {
  std::vector<Turn> turns;   // by task
  std::vector<Usage> usage;  // by pool
  Timeline timeline;         // from the first submission
  int peak_nodes = 0;
};

History run(const Scenario& scenario, const Estate& estate, std::span<const Task> tasks);

}  // namespace neap::replay
