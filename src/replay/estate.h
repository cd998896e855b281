#pragma once

// A spec's compute nodes and queues as Slurm sees them, by number.

#include "base/finding.h"
#include "spec/nodes.h"
#include "spec/prices.h"

namespace neap::replay {

// What one node has, or what a job needs of each of its nodes.
struct Room {
  int cpus = 0;
  int gpus = 0;
  std::int64_t memory_mib = 0;

  bool holds(const Room& need) const { return cpus >= need.cpus && gpus >= need.gpus && memory_mib >= need.memory_mib; }
  Room operator+(const Room& more) const { return {cpus + more.cpus, gpus + more.gpus, memory_mib + more.memory_mib}; }
  Room operator-(const Room& less) const { return {cpus - less.cpus, gpus - less.gpus, memory_mib - less.memory_mib}; }
  bool operator==(const Room&) const = default;
};

// The static or the dynamic nodes of a nodeset.
struct Pool {
  GroupName group;

  int queue = 0;  // that defines it
  int first_node = 0;
  int count = 0;
  bool is_static = false;
  std::int64_t weight = 0;
  Room size;
  Cost hour;                          // of one node
  int spare_nodes = 0;                // of its queue, whose idle nodes the planner then releases
  std::optional<Duration> idle_time;  // after which Slurm powers a node down
  bool is_for_one_job = false;        // a node goes as soon as it is idle, even if jobs wait
};

struct Queue {
  std::string name;
  bool is_default = false;
  bool exclusive = false;
  std::vector<int> pools;  // the lightest first
};

struct Estate {
  std::vector<Pool> pools;
  std::vector<Queue> queues;
  std::vector<int> pool_of;  // each node
  Caps caps;                 // none unless every node has a price
  bool by_memory = false;
  bool fast_start = true;

  const Pool& pool_with(int node) const { return pools[pool_of[node]]; }
};

// The spec's nodesets must have their shapes.
Estate estate_of(const Spec& spec, const Prices& prices);

// Names the file's settings that would change waits or costs, but that a replay does not heed.
std::vector<Finding> unmodelled_settings(const Spec& spec, const Estate& estate);

}  // namespace neap::replay
