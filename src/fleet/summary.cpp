#include "fleet/summary.h"

#include <algorithm>

#include "base/hostlist.h"
#include "fleet/setback.h"

namespace neap::fleet {
namespace {

using enum Condition;

bool is_one_of(Condition condition, std::initializer_list<Condition> all) {
  return std::ranges::find(all, condition) != all.end();
}

bool is_failing(Condition condition) { return is_one_of(condition, {boot_failed, boot_timed_out, undersized, lost}); }

bool is_usable(const Assessed& assessed) {
  const Condition condition = assessed.condition;
  return !is_failing(condition) && !is_recovering(assessed.node) &&
         !is_one_of(condition, {unresponsive, latched, held, unknown});
}

Finding finding_of(const Error& cause, Severity severity) {
  Finding finding = to_finding(cause);
  finding.severity = cause.code == "node_lost" ? Severity::warning : severity;
  return finding;
}

std::optional<Finding> problem_of(const Assessed& assessed) {
  const auto& [node, condition] = assessed;
  if (is_failing(condition)) return finding_of(cause_of(assessed), Severity::error);
  if (node.setback != nullptr && node.setback->config == node.goal->config) {
    return finding_of(node.setback->cause, node.is_static || is_recovering(node) ? Severity::error : Severity::warning);
  }
  const auto warning = [](const Error& error) { return finding_of(error, Severity::warning); };
  if (condition == held) {
    return warning(
        {"held", fmt::format("Slurm has it as {}, which neap did not ask for", node.slurm->text()),
         "see the reason with sinfo -R; release it, as root, with scontrol update state=resume if it is up, else "
         "state=power_down"});
  }
  if (condition == unresponsive) {
    return warning(
        {"unresponsive", "its instance runs but its slurmd does not answer", "read /var/log/slurmd.log on it"});
  }
  if (condition == latched) {
    return warning({"latched", "it is powered down and marked as not responding, so Slurm never chooses it",
                    "nothing: neap is clearing it"});
  }
  if (condition == unknown && node.slurm != nullptr) {
    return warning({"unknown_state",
                    fmt::format("neap does not know the state {}, so leaves it alone", node.slurm->text()),
                    "report this as a bug, with Slurm's version"});
  }
  return std::nullopt;
}

// One finding for each cause, with all its nodes.
std::vector<Finding> problems_of(std::span<const Assessed> nodes) {
  std::map<std::pair<Severity, std::string>, std::pair<Finding, std::vector<NodeName>>> grouped;
  for (const auto& assessed : nodes) {
    if (const auto problem = problem_of(assessed)) {
      auto& [finding, names] = grouped[{problem->severity, problem->message}];
      finding = *problem;
      names.push_back(assessed.node.name);
    }
  }
  std::vector<Finding> findings;
  for (auto& [key, group] : grouped) {
    auto& [finding, names] = group;
    finding.nodes = hostlist_of(names);
    finding.count = static_cast<int>(names.size());
    findings.push_back(std::move(finding));
  }
  return findings;
}

NodeStatus status_of(const Assessed& assessed) {
  const Node& node = assessed.node;
  const bool in_a_step =
      node.agent != nullptr && node.agent->phase != Phase::ready && !is_one_of(assessed.condition, {idle, busy});
  return {.name = node.name,
          .role = node.goal->group.role,
          .condition = std::string(word_for(assessed.condition)),
          .slurm_state = node.slurm != nullptr ? node.slurm->text() : "",
          .instance = node.binding->instance,
          .address = node.binding->address,
          .config = node.binding->config,
          .step = in_a_step ? node.agent->step : ""};
}

ClusterState state_of(std::span<const Assessed> nodes, std::span<const Finding> findings, bool has_been_ready) {
  bool complete = true;
  bool replacing = false;
  for (const auto& [node, condition] : nodes) {
    if (node.goal->group.role == Role::head && is_failing(condition)) return ClusterState::failed;
    if (condition == unknown && node.slurm == nullptr) complete = false;
    if (node.is_static && !is_one_of(condition, {idle, busy, serving, held, unknown})) complete = false;
    if (node.binding != nullptr && node.binding->config != node.goal->config && condition != held) replacing = true;
  }
  if (has_errors(findings)) return ClusterState::degraded;
  if (replacing) return ClusterState::updating;
  if (complete) return ClusterState::ready;
  return has_been_ready ? ClusterState::degraded : ClusterState::creating;
}

}  // namespace

Status summarise(std::span<const Assessed> nodes, std::vector<Finding> troubles, bool has_been_ready) {
  Status status{.findings = std::move(troubles)};
  for (auto& finding : problems_of(nodes)) status.findings.push_back(std::move(finding));
  for (const auto& assessed : nodes) {
    if (assessed.node.binding != nullptr) status.nodes.push_back(status_of(assessed));
    if (assessed.node.goal->group.role != Role::compute) continue;
    ++status.capacity.configured;
    if (is_usable(assessed)) ++status.capacity.usable;
  }
  status.state = state_of(nodes, status.findings, has_been_ready);
  return status;
}

}  // namespace neap::fleet
