#pragma once

// A spec's compute nodes and queues as Slurm sees them, by number.

#include "base/finding.h"
#include "spec/nodes.h"

namespace neap::replay {

// What one node has, or what a job needs of each of its nodes.
struct Room {
  int cpus = 0;
  int gpus = 0;
  std::int64_t memory_mib = 0;

  bool holds(const Room& need) const { return cpus >= need.cpus && gpus >= need.gpus && memory_mib >= need.memory_mib; }
  Room& operator+=(const Room& more);
  Room& operator-=(const Room& less);
  bool operator==(const Room&) const = default;
};

// The static or the dynamic nodes of a nodeset.
struct Pool {
  GroupName group;
  Machine machine;
  int queue = 0;  // that defines it
  int first_node = 0;
  int count = 0;
  bool is_static = false;
  std::int64_t weight = 0;
  Room size;
  std::optional<Duration> idle_time;  // after which Slurm powers a node down
};

struct Queue {
  std::string name;
  bool is_default = false;
  bool exclusive = false;
  int spare_nodes = 0;
  std::vector<int> pools;  // the lightest first
};

struct Estate {
  std::vector<Pool> pools;
  std::vector<Queue> queues;
  std::vector<NodeName> names;
  std::vector<int> pool_of;  // each node
  bool by_memory = false;
  bool fast_start = true;
};

// The spec's nodesets must have their shapes.
Estate estate_of(const Spec& spec);

// Names the file's own Slurm settings that `estate_of` does not heed, if it has any.
std::optional<Finding> unmodelled_settings(const Spec& spec);

}  // namespace neap::replay
