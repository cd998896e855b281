#include "slurm/redefinition.h"

#include <algorithm>

#include "spec/layout.h"

namespace neap::slurm {

Redefinition redefinition_between(const Scheduling& before, const Scheduling& after) {
  Layout layout = with_wanted({.wanted = before}, after);
  Redefinition redefinition{.partitions = std::move(layout.retired)};
  for (auto& holdover : layout.holdovers) redefinition.nodes.merge(holdover.nodes);
  return redefinition;
}

bool is_harmless(const Redefinition& redefinition, const NodeReports& nodes, std::span<const Job> jobs) {
  const auto stays_out = [&](const NodeName& name) {
    const auto found = nodes.find(name);
    if (found == nodes.end()) return true;
    const NodeState& state = found->second.state;
    return !state.has_jobs() && (state.is_withheld() || state.has(Flag::powering_down));
  };
  const auto loses_a_partition = [&](const Job& job) {
    return std::ranges::any_of(job.partitions,
                               [&](const std::string& name) { return redefinition.partitions.contains(name); });
  };
  return std::ranges::all_of(redefinition.nodes, stays_out) && std::ranges::none_of(jobs, loses_a_partition);
}

}  // namespace neap::slurm
