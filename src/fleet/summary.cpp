#include "fleet/summary.h"

#include <algorithm>

#include "base/hostlist.h"
#include "fleet/caps.h"
#include "fleet/setback.h"

namespace neap::fleet {
namespace {

using enum Condition;
using slurm::Flag;

constexpr Duration slow_termination = 10min;
// After a resume, or a restart of its daemons, Slurm has a node as not responding until it has answered a ping.
constexpr Duration time_to_answer = 3s;

Finding finding_of(const Error& cause, Severity severity) {
  Finding finding = to_finding(cause);
  finding.severity = severity;
  return finding;
}

Finding failure(const Error& cause) {
  if (cause == fleet_stopped() || cause == redefinition() || cause == hourly_cap())
    return finding_of(cause, Severity::note);
  return finding_of(cause, is_a_loss(cause) || is_a_cap(cause) ? Severity::warning : Severity::error);
}

Finding operators_choice(const Node& node) {
  const slurm::NodeReport& report = *node.slurm;
  if (!report.state.is_withheld() && report.state.has(Flag::maintenance))
    return finding_of(
        {"held", "it is in a maintenance reservation, so neap does not start it", "see scontrol show reservations"},
        Severity::warning);
  return finding_of(
      {"held",
       fmt::format("Slurm has it as {}, which neap did not ask for{}{}{}", report.state.text(),
                   node.needs_a_new_instance() ? ", so an update has yet to replace it" : "",
                   report.reason.empty() ? "" : ": ", report.reason),
       "release it, as root, with scontrol update state=resume if it has an instance, else state=power_down"},
      Severity::warning);
}

bool has_time_to_answer(const Assessed& assessed) {
  const auto& [node, condition] = assessed;
  return condition == unresponsive && (node.spell == nullptr || node.spell->condition != unresponsive ||
                                       node.now - node.spell->since < time_to_answer);
}

// Why it is out of service, if it is.
std::optional<Finding> hindrance_of(const Assessed& assessed, const World& world) {
  const auto& [node, condition] = assessed;
  const auto warning = [](const Error& error) { return finding_of(error, Severity::warning); };
  if (is_failing(condition) || condition == reclaimed) return failure(cause_of(assessed, world));
  if (condition == kept) {
    Finding finding = failure(node.setback->cause);
    finding.fix = fmt::format("look at it with neap exec --node until {}; neap start ends that. Then: {}",
                              format_time(node.binding->kept_until), finding.fix);
    return finding;
  }
  if (condition == held) return operators_choice(node);
  if (condition == unknown) {
    if (!node.slurm_is_read) return std::nullopt;
    if (node.slurm == nullptr)
      return warning({"unknown_state", "Slurm does not list it",
                      "if it was set to FUTURE, run scontrol update state=resume; else undo what was changed in "
                      "slurm.conf by hand"});
    return warning({"unknown_state",
                    fmt::format("neap does not know the state {}, so leaves it alone", node.slurm->state.text()),
                    "report this as a bug, with Slurm's version"});
  }
  if (condition == stopping && node.spell != nullptr && node.spell->condition == stopping &&
      node.now - node.spell->since > slow_termination)
    return warning({"not_terminated", "its instance has not ended, although neap keeps asking",
                    "look for termination protection, or an incident at the provider"});
  if (node.binding == nullptr || node.binding->released || condition == evicted) {
    if (node.closure != nullptr) return warning(*node.closure);
    if (const auto bar = bar_on(node)) return failure(*bar);
  }
  if (condition == latched)
    return warning({"latched", "it is powered down and marked as not responding, so Slurm never chooses it",
                    "nothing: neap is clearing it"});
  if (condition == unresponsive && !has_time_to_answer(assessed))
    return warning(
        {"unresponsive", "its instance runs but its slurmd does not answer", "read /var/log/slurmd.log on it"});
  if (is_one_of(condition, {outdated, draining}) && node.belongs_in_slurm()) {
    if (node.closure != nullptr) return warning(*node.closure);
    if (node.ailment() != nullptr) return warning(*node.ailment());
    if (node.defect() != nullptr) return warning(node.defect()->cause);
    if (node.silence > suspect_silence)
      return warning({"unresponsive", "its agent has stopped answering, so it takes no new jobs",
                      "nothing: it is replaced when its jobs end, or if slurmd stops answering too"});
    if (node.is_withheld_by(slurm::Author::slurm))
      return warning({"node_faulted", fmt::format("Slurm has drained it: {}", node.slurm->reason),
                      "nothing: it is replaced when its jobs end"});
    return finding_of({"draining", "it takes no new jobs, and goes when its jobs have ended",
                       "wait, or requeue the jobs with scontrol requeue"},
                      Severity::note);
  }
  return std::nullopt;
}

// What is worth knowing of a node that is in service, or soon will be.
std::optional<Finding> remark_on(const Assessed& assessed) {
  const auto& [node, condition] = assessed;
  if (node.agent != nullptr && node.agent->update_failure && node.agent->config == node.goal->config)
    return finding_of(*node.agent->update_failure, Severity::error);
  if (const Error* ailment = node.ailment()) {
    const std::string rebuild = "stop or terminate the instance, then run neap up; running jobs go on";
    return finding_of({ailment->code, ailment->cause, node.role() == Role::head ? rebuild : ailment->fix},
                      Severity::warning);
  }
  if (node.setback != nullptr && !is_a_cap(node.setback->cause) && !is_in_service(condition) &&
      (node.binding == nullptr || !node.binding->joined || node.binding->released)) {
    const Error& cause = node.setback->cause;
    if (is_a_loss(cause)) return finding_of(cause, node.is_static ? Severity::warning : Severity::note);
    return finding_of(cause, node.is_static ? Severity::error : Severity::warning);
  }
  if (node.stale_for() > longest_wait_for_a_node && node.goal->node_config.machine.actions.on_updated.empty())
    return finding_of({"stale", "it has not confirmed its configuration",
                       "nothing: it is replaced unless it does so within a minute"},
                      Severity::warning);
  if (node.slurm != nullptr && node.slurm->state.has_any({Flag::reserved, Flag::maintenance}))
    return finding_of({"reserved", "it is in a reservation, so only that reservation's jobs can have it",
                       "see scontrol show reservations"},
                      Severity::note);
  return std::nullopt;
}

bool is_counted(const Node& node) { return node.belongs_in_slurm() && node.goal->purpose == Purpose::serving; }

NodeStatus status_of(const Assessed& assessed) {
  const Node& node = assessed.node;
  const AgentState* agent = node.agent;
  const bool in_a_step = agent != nullptr && agent->phase != Phase::ready && !is_in_service(assessed.condition);
  return {.name = node.name,
          .role = node.role(),
          .condition = std::string(word_for(assessed.condition)),
          .slurm_state = node.slurm != nullptr ? node.slurm->state.text() : "",
          .instance = node.binding->instance,
          .address = node.binding->address,
          .config = agent != nullptr && !agent->config.empty() ? agent->config : node.binding->config,
          .step = in_a_step ? agent->step : "",
          .group = node.binding->group.empty() ? node.goal->group.name : node.binding->group,
          .machine = node.binding->machine,
          .slurm = agent != nullptr ? agent->slurm : ""};
}

// Departing nodes are never awaited, and silent ones not for long.
bool holds_up_the_update(const Assessed& assessed) {
  const auto& [node, condition] = assessed;
  if (node.role() == Role::head) return condition != serving || node.is_stale();
  if (is_one_of(condition, {outdated, evicted, reprieved})) return true;
  if (node.belongs_in_slurm() && node.goal->purpose == Purpose::serving && node.slurm == nullptr &&
      !node.slurm_is_current)
    return true;
  if (!is_in_service(condition) || !node.is_stale()) return false;
  if (node.agent != nullptr && node.agent->update_failure && node.agent->config == node.goal->config) return false;
  const bool runs_scripts =
      !node.goal->node_config.machine.actions.on_updated.empty() && node.silence < 2 * watch_period;
  return runs_scripts || node.stale_for() <= longest_wait_for_a_node;
}

bool is_awaited(const Assessed& assessed, Time updated) {
  const auto& [node, condition] = assessed;
  if (node.goal->purpose != Purpose::serving) return false;
  if (node.agenda->stopped && node.belongs_in_slurm()) return node.binding != nullptr;
  if (condition == unknown) return !node.slurm_is_read;
  // A node that is coming back from a stop or an update is not yet in Slurm's hands.
  if (condition == left_down) return true;
  // One that was lost during an update is no part of it.
  const bool was_lost_meanwhile =
      node.setback != nullptr && is_a_loss(node.setback->cause) && node.setback->at <= updated + watch_period;
  if (!node.is_static || was_lost_meanwhile || node.closure != nullptr || node.cap != nullptr) return false;
  if (condition == unresponsive) return has_time_to_answer(assessed);
  return !is_in_service(condition) && !is_one_of(condition, {held, draining, reclaimed});
}

ClusterState state_of(const Status& status, std::span<const Assessed> nodes, std::optional<ClusterState> unsettled) {
  if (is_failing(nodes.front().condition)) return ClusterState::failed;
  if (has_errors(status.findings)) return ClusterState::degraded;
  if (!status.settled && unsettled) return *unsettled;
  const bool lacks_a_node = std::ranges::any_of(nodes, [](const Assessed& each) {
    const auto& [node, condition] = each;
    return node.is_static && node.goal->purpose == Purpose::serving && node.closure == nullptr &&
           !(node.agenda->stopped && node.belongs_in_slurm()) && !is_in_service(condition) &&
           !is_one_of(condition, {held, unknown, draining}) && !has_time_to_answer(each);
  });
  return lacks_a_node ? ClusterState::degraded : ClusterState::ready;
}

void add_stranded_jobs(const World& world, std::vector<Finding>& findings) {
  if (!world.jobs) return;
  for (const auto& partition : world.ledger.layout.retired) {
    std::vector<slurm::JobId> stranded;
    for (const auto& job : *world.jobs) {
      if (job.is_pending() && job.partitions == std::vector{partition} && stranded.size() < 20)
        stranded.push_back(job.id);
    }
    if (stranded.empty()) continue;
    findings.push_back({.code = "stranded_jobs",
                        .severity = Severity::warning,
                        .message = fmt::format("the queue {} was removed, and these jobs still wait in it: {}",
                                               partition, fmt::join(stranded, ", ")),
                        .fix = "move each with scontrol update jobid=ID partition=QUEUE, or cancel it"});
  }
}

}  // namespace

Status summarise(const World& world, std::span<const Assessed> nodes, std::vector<Finding> troubles,
                 std::optional<ClusterState> unsettled) {
  const Agenda& agenda = *nodes.front().node.agenda;
  Status status{.head = nodes.front().node.binding->instance,
                .findings = std::move(troubles),
                .heeds = agenda.desired,
                .program = agenda.program,
                .verdict = world.ledger.verdict};
  status.applied = !world.layout_is_unserved && std::ranges::none_of(nodes, holds_up_the_update);
  status.settled = status.applied &&
                   std::ranges::none_of(nodes, [&](const Assessed& each) { return is_awaited(each, world.updated); });

  // One finding for each cause, with all its nodes.
  std::map<std::pair<Severity, std::string>, std::pair<Finding, std::vector<NodeName>>> causes;
  const auto add_cause = [&](const Finding& finding, const NodeName& name) {
    causes.try_emplace({finding.severity, finding.message}, finding, std::vector<NodeName>())
        .first->second.second.push_back(name);
  };
  const Goal* goal = nullptr;
  Capacity* nodeset = nullptr;
  for (const auto& assessed : nodes) {
    const Node& node = assessed.node;
    if (node.binding != nullptr) status.nodes.push_back(status_of(assessed));
    // The verdict speaks for a canary.
    if (node.goal->purpose == Purpose::canary || (node.goal->purpose == Purpose::removed && node.binding == nullptr))
      continue;
    for (const Error& trouble : node.agent != nullptr ? node.agent->troubles : std::vector<Error>())
      add_cause(finding_of(trouble, Severity::warning), node.name);
    const auto hindrance = hindrance_of(assessed, world);
    if (const auto finding = hindrance ? hindrance : remark_on(assessed)) add_cause(*finding, node.name);
    if (!is_counted(node)) continue;
    if (std::exchange(goal, node.goal) != node.goal) nodeset = &status.nodesets[goal->group.name];
    for (Capacity* capacity : {&status.capacity, nodeset}) {
      ++capacity->configured;
      if (node.slurm_is_read && !hindrance) ++capacity->usable;
    }
  }
  for (auto& [key, cause] : causes) {
    auto& [finding, names] = cause;
    finding.nodes = hostlist_of(names);
    finding.count = static_cast<int>(names.size());
    status.findings.push_back(std::move(finding));
  }
  add_stranded_jobs(world, status.findings);
  status.state = state_of(status, nodes, unsettled);
  return status;
}

}  // namespace neap::fleet
