#include "deploy/remit.h"

#include <algorithm>
#include <array>

#include "base/hostlist.h"

namespace neap::deploy {

Remit::Remit(const std::optional<Health>& before, const Spec& next) : heeds_all_(!before) {
  if (!before) return;
  const Spec& old_spec = before->desired.spec;
  const auto old_groups = groups_of(old_spec);
  const bool is_an_update = old_spec != next;
  for (const Group& group : groups_of(next)) {
    if (group.role == Role::head) continue;
    const auto old = std::ranges::find(old_groups, group.name, &Group::name);
    const bool is_untouched =
        old != old_groups.end() && fixed_part_of(config_of(old_spec, *old)) == fixed_part_of(config_of(next, group));
    std::set<NodeName> were_static;
    if (is_untouched) {
      for (const auto& node : group.dynamic_nodes) others_.insert(node.text());
      // With the same file again, `up` is asked for nothing but the static nodes.
      if (is_an_update) were_static.insert(old->static_nodes.begin(), old->static_nodes.end());
    }
    for (const auto& node : group.static_nodes) {
      if (were_static.contains(node)) {
        others_.insert(node.text());
      } else if (group.role == Role::login || !before->desired.stopped) {
        awaited_.insert(node);
      }
    }
  }
}

std::vector<Finding> Remit::judge(std::vector<Finding> findings) const {
  for (Finding& finding : findings) {
    // A node that stays can still fail at taking the update.
    if (heeds_all_ || finding.severity != Severity::error || finding.nodes.empty() || finding.code == "update_failed")
      continue;
    const auto nodes = expand_hostlist(finding.nodes);
    if (nodes && std::ranges::all_of(*nodes, [&](const std::string& node) { return others_.contains(node); }))
      finding.severity = Severity::warning;
  }
  return findings;
}

bool Remit::has_an_outcome(const Status& status) const {
  if (status.settled) return true;
  if (!status.applied || !has_errors(status.findings)) return false;
  if (has_errors(judge(status.findings))) return true;
  // The cluster cannot settle while those other nodes are missing.
  std::set<NodeName> missing = awaited_;
  for (const NodeStatus& node : status.nodes) {
    if (std::ranges::count(std::array{"idle", "busy", "ready", "held"}, node.condition) > 0) missing.erase(node.name);
  }
  for (const Finding& finding : status.findings) {
    if (finding.code != "held") continue;
    for (auto& node : expand_hostlist(finding.nodes).value_or(std::vector<std::string>{}))
      missing.erase(NodeName(std::move(node)));
  }
  return missing.empty();
}

}  // namespace neap::deploy
