#include "spec/layout.h"

#include <algorithm>
#include <map>

namespace neap {
namespace {

using Definitions = std::map<NodeName, const Nodeset*>;

Definitions definitions_in(const Scheduling& scheduling) {
  Definitions definitions;
  for (const auto& [nodeset, range] : ranges_in(scheduling)) {
    for (auto& name : names_in(*range)) definitions.emplace(std::move(name), nodeset);
  }
  return definitions;
}

// The runs of `range` whose nodes are in `nodes`, or are not, each as a nodeset of its own.
void add_runs(std::vector<Nodeset>& runs, const Nodeset& whole, const std::set<NodeName>& nodes, bool inside) {
  for (const auto member : {&Nodeset::static_nodes, &Nodeset::dynamic_nodes}) {
    const NodeRange& range = whole.*member;
    bool in_a_run = false;
    for (int number = range.first; number < range.first + range.count; ++number) {
      const bool belongs = nodes.contains(NodeName(range.prefix + std::to_string(number))) == inside;
      if (belongs && !in_a_run) {
        Nodeset& run = runs.emplace_back(whole);
        run.static_nodes.count = run.dynamic_nodes.count = 0;
        (run.*member).first = number;
      }
      if (belongs) ++(runs.back().*member).count;
      in_a_run = belongs;
    }
  }
}

// What a running slurmctld takes from `scontrol reconfigure` in every release is left out.
Scheduling restart_part_of(Scheduling scheduling) {
  scheduling.idle_time.reset();
  scheduling.boot_timeout = {};
  scheduling.included.source.clear();
  std::erase_if(scheduling.partitions, [](const Partition& each) { return each.nodesets.empty(); });
  for (auto& partition : scheduling.partitions) partition = {.name = partition.name, .nodesets = partition.nodesets};
  return scheduling;
}

}  // namespace

Layout with_wanted(const Layout& before, Scheduling wanted) {
  Layout layout{.wanted = without_machines(std::move(wanted)),
                .freed = before.freed,
                .retired = before.retired,
                .hidden = before.hidden};
  const Definitions next = definitions_in(layout.wanted);
  std::set<NodeName> seen;
  const auto hold_over = [&](const std::string& partition, const Nodeset& nodeset, const auto& names) {
    Holdover holdover{.partition = partition, .nodeset = nodeset};
    for (const NodeName& name : names) {
      const auto now = next.find(name);
      const bool fits =
          now != next.end() && now->second->shape == nodeset.shape && sizing_of(*now->second) == sizing_of(nodeset);
      if (seen.insert(name).second && !fits) holdover.nodes.insert(name);
    }
    if (!holdover.nodes.empty()) layout.holdovers.push_back(std::move(holdover));
  };
  for (const auto& earlier : before.holdovers) hold_over(earlier.partition, earlier.nodeset, earlier.nodes);
  for (const auto& partition : before.wanted.partitions) {
    layout.retired.insert(partition.name);
    for (const auto& nodeset : partition.nodesets) {
      hold_over(partition.name, nodeset, names_in(nodeset.static_nodes));
      hold_over(partition.name, nodeset, names_in(nodeset.dynamic_nodes));
    }
  }
  for (const auto& partition : layout.wanted.partitions) {
    layout.retired.erase(partition.name);
    layout.hidden.erase(partition.name);
  }
  return layout;
}

Layout without_holdovers(Layout layout, const std::set<NodeName>& free) {
  layout.freed.insert(free.begin(), free.end());
  for (auto& holdover : layout.holdovers)
    std::erase_if(holdover.nodes, [&](const NodeName& node) { return free.contains(node); });
  std::erase_if(layout.holdovers, [](const Holdover& each) { return each.nodes.empty(); });
  return layout;
}

Scheduling in_force(const Layout& layout) {
  Scheduling scheduling = layout.wanted;
  for (const auto& name : layout.retired)
    scheduling.partitions.push_back(
        {.name = name, .settings = {{"State", "INACTIVE"}, {"Hidden", layout.hidden.contains(name) ? "YES" : "NO"}}});
  if (layout.holdovers.empty()) return scheduling;

  std::set<NodeName> held;
  for (const auto& holdover : layout.holdovers) held.insert(holdover.nodes.begin(), holdover.nodes.end());
  for (auto& partition : scheduling.partitions) {
    for (const auto& nodeset : std::exchange(partition.nodesets, {}))
      add_runs(partition.nodesets, nodeset, held, false);
    for (const auto& holdover : layout.holdovers) {
      if (holdover.partition == partition.name) add_runs(partition.nodesets, holdover.nodeset, holdover.nodes, true);
    }
  }
  return scheduling;
}

Uptake uptake_of(const Scheduling& before, const Scheduling& after) {
  if (before == after) return Uptake::none;
  return restart_part_of(before) == restart_part_of(after) ? Uptake::reload : Uptake::restart;
}

bool concerns_slurmd(const Scheduling& before, const Scheduling& after) {
  const auto without_nodes = [](Scheduling scheduling) {
    scheduling.partitions.clear();
    return restart_part_of(std::move(scheduling));
  };
  if (without_nodes(before) != without_nodes(after)) return true;
  const Definitions known = definitions_in(before);
  return std::ranges::any_of(definitions_in(after), [&](const auto& each) { return !known.contains(each.first); });
}

}  // namespace neap
