#pragma once

#include "fleet/classify.h"
#include "slurm/commands.h"

namespace neap::fleet {

// An event, before it has its time and its nodes.
struct News {
  std::string code;
  std::string message;
  auto operator<=>(const News&) const = default;
};

struct SlurmChange {
  slurm::Transition transition{};
  std::string reason;
  News news;  // if any, told once the change is made
  auto operator<=>(const SlurmChange&) const = default;
};

struct Launch {
  GroupName group;
  std::vector<NodeName> nodes;  // may be empty, if a pending launch only has to be settled
  int least = 0;
  bool falls_back = false;
  std::optional<Cost> hour;  // of each node, if there are prices
  bool operator==(const Launch&) const = default;
};

// To be carried out in this order. Stopping at any point is safe: the next plan goes on from there.
struct Plan {
  Records records;
  std::map<News, std::vector<NodeName>> news;
  std::map<SlurmChange, std::vector<NodeName>> changes;
  std::map<slurm::JobChange, std::vector<slurm::JobId>> job_changes;
  std::vector<InstanceId> terminations;
  std::vector<Launch> launches;
  bool operator==(const Plan&) const = default;
};

// An instance that no node has claimed for this long is terminated.
inline constexpr Duration orphan_grace = 30s;

// Whether the plan would be better for knowing the queue.
bool needs_jobs(const World& world, std::span<const Assessed> nodes);

Plan plan(const World& world, std::span<const Assessed> nodes);

}  // namespace neap::fleet
