#pragma once

// One total function from all that is known of a node to its condition.

#include "fleet/world.h"

namespace neap::fleet {

// What the world says of one node. A null pointer means that it says nothing.
struct Node {
  NodeName name;
  const Goal* goal = nullptr;
  bool is_static = false;
  bool set_down_by_neap = false;
  const slurm::NodeState* slurm = nullptr;
  const Binding* binding = nullptr;
  const provider::Instance* instance = nullptr;
  const AgentState* agent = nullptr;
  const Setback* setback = nullptr;
};

enum class Condition {
  // At rest.
  off,
  idle,
  busy,
  serving,  // a head or login node

  // Passing: Slurm or the boot timeout ends them.
  awaiting_slurm,
  booting,
  joining,  // booted; slurmd has yet to register
  unresponsive,
  draining,

  // The controller's turn.
  asleep,  // a static node that Slurm has powered down
  wanted,
  outdated,
  unwanted,
  stopping,
  stopped,
  reusable,   // Slurm still waits for an instance that is gone
  latched,    // powered down and "not responding", so never chosen
  left_down,  // by neap, for a failure that is over: slurmctld has gone back to an older state
  boot_failed,
  boot_timed_out,
  undersized,
  lost,
  recovering,

  // Reported, and left alone.
  held,  // by an operator
  unknown,
};

struct Assessed {
  Node node;
  Condition condition = Condition::unknown;
};

bool is_recovering(const Node& node);
Condition classify(const Node& node, Time now);
// Every node of the spec. The result points into both arguments.
std::vector<Assessed> assess(const World& world, std::span<const Goal> goals);

// The coarser word that `status` shows.
std::string_view word_for(Condition condition);

}  // namespace neap::fleet
