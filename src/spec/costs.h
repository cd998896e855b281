#pragma once

// What the parts of a spec are charged for.

#include "spec/nodes.h"
#include "spec/prices.h"

namespace neap {

struct Charge {
  std::string price;             // its name in Prices::storage
  std::optional<double> amount;  // none if only use will tell
};

// Storage that neap makes apart from any node.
struct Holding {
  std::string name;  // as the file has it; empty for the head's volume
  std::vector<Charge> charges;
  std::optional<Machine> server;
};

std::vector<Charge> disks_of(const Machine& machine);
std::vector<Holding> holdings_of(const Spec& spec);
Estimate storage_month(const Prices& prices, const std::vector<Charge>& charges);

// An hour of the holdings, which cost the same whatever runs.
Cost standing_hour(const Prices& prices, const Spec& spec);
// An hour with no job, and one with every node up at the highest price that it may have.
Cost idle_hour(const Prices& prices, const Spec& spec);
Cost full_hour(const Prices& prices, const Spec& spec);
// Of the instances of the compute nodes that are always up.
Estimate static_hour(const Prices& prices, const Spec& spec);

// The least hourly cost of compute nodes while a job runs.
struct Floor {
  Dollars nodes = 0;   // the job's own, and all static ones
  Dollars spares = 0;  // that other queues keep
};
// None if that is not known: a price is missing, or the queue borrows nodes.
std::optional<Floor> floor_for(const Prices& prices, const Spec& spec, const Partition& queue, int job_nodes);

// Every name that `spec` needs a price for, each at zero.
Prices wanted_prices(const Spec& spec);
// Those of `wanted` that `known` lacks.
Prices missing_from(const Prices& known, Prices wanted);
// Those of `known` that are wanted.
Prices selection_of(const Prices& known, const Prices& wanted);
// Adds those of `more` that `prices` lacks.
void fill_in(Prices& prices, const Prices& more);

// Empty for a group that is not of compute nodes.
std::string queue_of(const GroupName& group);
// Whether the group takes on-demand instances when it can get no others.
bool falls_back(const Spec& spec, const Group& group);

}  // namespace neap
