#pragma once

// Seeded histories of a cluster. The same seed gives the same history.

#include <functional>
#include <string>

#include "sim/mishaps.h"

namespace neap::sim {

// Once faults stop, every node is usable within the boot timeout and this: the longest backoff, or the longest that a
// node may be stuck, and then a stop and a boot.
inline constexpr Duration recovery_bound = 15min;

struct Ending {
  std::string violation;  // none, if every invariant held
  Duration recovery{};
};

using Trace = std::function<void(const std::string&)>;

// Jobs, faults, and now and then an update or a stop. Then calm, until all capacity is back, every job has run, and
// every instance that is not needed is gone.
Ending history_of_faults(std::uint64_t seed, PlantedBug bug = PlantedBug::none, const Trace& trace = {});

// One node is put into a state, whether or not Slurm can get there, with or without an instance. It must come to rest.
std::int64_t start_count();
Ending history_from_a_state(std::int64_t number, const Trace& trace = {});

// A random spec is updated to another while jobs run and the controller crashes. It must end as a new cluster of that
// spec does, end no job, and replace just the nodes that the plan named.
Ending history_of_an_update(std::uint64_t seed, const Trace& trace = {});

}  // namespace neap::sim
