#pragma once

// All that the controller knows at one moment.

#include <map>
#include <optional>
#include <set>

#include "provider/instances.h"
#include "slurm/listings.h"

namespace neap::fleet {

// A node's claim on an instance, from launch until the instance is known to be gone.
struct Binding {
  NodeName node;
  InstanceId instance;
  Time since;
  std::string config;     // the digest that it was launched for
  Address address;        // as the provider last listed it
  std::string key;        // the fingerprint that it enrolled with
  bool joined = false;    // it has been in service
  bool released = false;  // it is to be terminated
  bool operator==(const Binding&) const = default;
};

enum class Recovery {
  holding,   // the node is kept DOWN, with the cause as its reason
  clearing,  // Slurm is being told that it may use the node again
  over,      // kept only to be reported, and to lengthen the next hold
};

// A node's latest failure.
struct Setback {
  NodeName node;
  Error cause;
  Time at;
  std::string config;
  int failed_boots = 0;  // in a row; none if a node in service was lost
  Recovery recovery = Recovery::holding;
  bool operator==(const Setback&) const = default;
};

// Recorded before a launch is asked for, and repeated until its outcome is known.
struct PendingLaunch {
  GroupName group;
  int count = 0;
  std::string token;
  bool operator==(const PendingLaunch&) const = default;
};

inline constexpr std::string_view own_reason_prefix = "neap: ";

// What the controller keeps on the state volume.
struct Ledger {
  std::map<NodeName, Binding> bindings;
  std::map<NodeName, Setback> setbacks;
  std::map<GroupName, PendingLaunch> launches;
};

struct World {
  Time now;
  Ledger ledger;
  std::map<InstanceId, AgentState> agents;
  std::set<NodeName> set_down_by_neap;  // by their reason
  // Absent when they could not be read.
  std::optional<slurm::NodeStates> slurm;
  std::optional<std::map<InstanceId, provider::Instance>> instances;
};

// A group, with what the spec asks of its nodes.
struct Goal {
  Group group;
  std::string config;  // a digest
  Duration boot_timeout{};
};

std::vector<Goal> goals_of(const Spec& spec);

// Other nodes need its /home and its slurmctld.
bool head_is_ready(const World& world);

std::string_view name_of(Recovery recovery);

template <class Key, class Value>
const Value* find_in(const std::map<Key, Value>& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace neap::fleet
