#pragma once

// What launches cost, and what the operator's settings allow and ask for beyond Slurm's demand.

#include "spec/nodes.h"
#include "spec/prices.h"

namespace neap::fleet {

// An hour of one node of a group, of the dearest type that it may get.
struct Tariff {
  Cost usual;
  Cost fallback;  // the same, unless the group falls back
};

// By how much the hourly cost of compute nodes may still rise.
struct Allowance {
  Dollars hourly = 0;
  Error cause;  // the cap that leaves no more
};

struct Reserve {
  int spare_nodes = 0;
  std::optional<Duration> idle_time;  // after which the others are released
};

struct Budget {
  std::map<GroupName, Tariff> tariffs;  // none without prices or caps
  std::optional<Allowance> allowance;
  std::optional<Allowance> trial_allowance;  // for canaries, by the caps of the spec that they prove
  std::set<GroupName> short_of_spot;         // these are launched on demand for now
  std::set<NodeName> required;               // by name, by jobs that wait
  std::map<GroupName, Reserve> reserves;     // each is that of the group's whole queue
};

}  // namespace neap::fleet
