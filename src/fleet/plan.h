#pragma once

#include "fleet/condition.h"
#include "slurm/commands.h"

namespace neap::fleet {

struct SlurmChange {
  slurm::Transition transition{};
  std::string reason;
  auto operator<=>(const SlurmChange&) const = default;
};

struct Launch {
  GroupName group;
  std::vector<NodeName> nodes;  // may be empty, if a pending launch only has to be settled
  bool operator==(const Launch&) const = default;
};

// To be carried out in this order. Stopping at any point is safe: the next plan goes on from there.
struct Plan {
  std::vector<Setback> setbacks;
  std::vector<NodeName> forgiven;
  std::vector<Binding> bindings;
  std::vector<NodeName> unbound;
  std::map<SlurmChange, std::vector<NodeName>> changes;
  std::vector<InstanceId> terminations;
  std::vector<Launch> launches;
  bool operator==(const Plan&) const = default;
};

// An instance that no node has claimed for this long is terminated.
inline constexpr Duration orphan_grace = 30s;

Plan plan(const World& world, std::span<const Assessed> nodes);

// What to record once a launch has been answered.
Plan settle(const Launch& launch, const provider::LaunchOutcome& outcome, const World& world,
            std::span<const Assessed> nodes);

}  // namespace neap::fleet
