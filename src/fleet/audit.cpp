#include "fleet/audit.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "fleet/caps.h"
#include "fleet/setback.h"

namespace neap::fleet {
namespace {

using slurm::Author;
using slurm::Base;
using slurm::Flag;

bool has_no_instance(const slurm::NodeState& state) { return state.has_any({Flag::powered_down, Flag::powering_up}); }

// `resume` on a node that is powered down is one of the ways to latch it.
std::string way_back(const slurm::NodeState& state) {
  return has_no_instance(state) ? "scontrol update state=power_down; never state=resume"
                                : "scontrol update state=resume";
}

std::optional<Finding> withholding_of(const slurm::NodeRecord& record, const slurm::NodeState& state) {
  const std::string_view how = state.base() == Base::down ? "down" : "drained";
  switch (slurm::author_of(record.reason)) {
    case Author::power_request: return std::nullopt;
    case Author::person:
      return Finding{"held", Severity::note,
                     fmt::format("it is {} by an operator's choice: {}", how,
                                 record.reason.empty() ? "no reason is given" : record.reason),
                     "when it is wanted again: " + way_back(state)};
    case Author::slurm:
      return Finding{"node_faulted", Severity::error,
                     fmt::format("it is {} by Slurm's judgement: {}", how, record.reason),
                     "mend the cause, which slurmctld's log has; then " + way_back(state)};
    case Author::other_manager:
      return Finding{"launch_failed", Severity::error,
                     fmt::format("it is {} since its manager gave it up: {}", how, record.reason),
                     "once the cause has passed: " + way_back(state)};
    case Author::neap: break;
  }
  for (const Error& intended : {fleet_stopped(), redefinition(), hourly_cap(), monthly_cap(), spent_cap()}) {
    if (record.reason == slurm::own_reason(intended.cause))
      return Finding{intended.code, Severity::note, intended.cause, intended.fix};
  }
  if (state.base() != Base::down)
    return Finding{"draining", Severity::note, record.reason, "nothing: it goes when its jobs have ended"};
  return Finding{"backing_off", Severity::error, record.reason,
                 "see neap why for the fix; neap tries again by itself, and neap start does so now"};
}

std::optional<Finding> problem_of(const slurm::NodeRecord& record, const slurm::NodeState& state) {
  if (state.is_latched()) {
    return Finding{
        "latched", Severity::error,
        "it is powered down and marked as not responding, so Slurm never chooses it, and sinfo -R does not show it",
        "run neap doctor --fix on the head node, or scontrol update state=power_down on these nodes; never "
        "state=resume"};
  }
  if (!state.is_understood())
    return Finding{"unknown_state", Severity::warning, fmt::format("neap does not know the state {}", state.text()),
                   "look it up in the manual of this Slurm's scontrol"};
  if (state.has(Flag::invalid_reg))
    return Finding{"invalid_registration", Severity::error,
                   "it registered with less than Slurm was told that it has: " + record.reason,
                   "correct its line in slurm.conf, or its image"};
  if (state.is_withheld() && !state.has(Flag::reboot_issued)) return withholding_of(record, state);
  const bool is_passing = state.has_any({Flag::powering_up, Flag::power_up, Flag::powering_down, Flag::power_down,
                                         Flag::powered_down, Flag::reboot_issued});
  if (state.has(Flag::not_responding) && !is_passing)
    return Finding{"unresponsive", Severity::warning, "Slurm holds it to be up, but its slurmd does not answer",
                   "see whether its instance runs, and read slurmd's log on it"};
  return std::nullopt;
}

bool is_curable(const slurm::NodeRecord& record, const slurm::NodeState& state, std::string_view settled) {
  if (state.is_latched()) return true;
  const Author author = slurm::author_of(record.reason);
  return state.is_understood() && state.base() == Base::down && state.has(Flag::powered_down) && !state.has_jobs() &&
         !state.has_any({Flag::drain, Flag::fail, Flag::power_up, Flag::powering_up}) &&
         (author == Author::slurm || author == Author::other_manager) && !record.reason_time.empty() &&
         record.reason_time <= settled;
}

}  // namespace

Audit audit(std::span<const slurm::NodeRecord> records, std::string_view settled) {
  // Of several with one name, one that follows no raw text is believed.
  std::map<std::string_view, const slurm::NodeRecord*> believed;
  std::map<std::pair<Severity, std::string>, std::pair<Finding, std::set<std::string>>> causes;
  const auto add = [&](const Finding& finding, const std::string& node) {
    causes.try_emplace({finding.severity, finding.message}, finding, std::set<std::string>())
        .first->second.second.insert(node);
  };
  for (const auto& record : records) {
    const auto [known, is_new] = believed.emplace(record.name, &record);
    if (!is_new && known->second->state != record.state)
      add({"ambiguous", Severity::warning,
           "it is listed twice, in different states; a Comment or Extra may imitate a record",
           "run neap doctor on the head node, where it can ask sinfo"},
          record.name);
    if (known->second->doubtful && !record.doubtful) known->second = &record;
  }

  Audit audit;
  std::map<std::string_view, Capacity> partitions;
  for (const auto& [name, record] : believed) {
    const slurm::NodeState state(record->state);
    if (state.base() == Base::future) continue;  // a placeholder, and no capacity yet
    const auto problem = problem_of(*record, state);
    if (problem) add(*problem, record->name);
    if (is_curable(*record, state, settled)) audit.curable.emplace_back(record->name);
    const auto count = [&](Capacity& capacity) {
      ++capacity.configured;
      capacity.usable += problem ? 0 : 1;
    };
    count(audit.capacity);
    for (const auto partition : split(record->partitions, ',')) {
      if (!partition.empty()) count(partitions[partition]);
    }
  }
  for (auto& [key, cause] : causes) {
    auto& [finding, names] = cause;
    finding.nodes = compress_hostlist(std::vector(names.begin(), names.end()));
    finding.count = static_cast<int>(names.size());
    audit.findings.push_back(std::move(finding));
  }
  // If all that is out of service is someone's choice, so is this.
  const bool is_a_fault =
      std::ranges::any_of(audit.findings, [](const Finding& each) { return each.severity != Severity::note; });
  for (const auto& [name, capacity] : partitions) {
    if (capacity.usable > 0) continue;
    audit.findings.push_back({"partition_unusable", is_a_fault ? Severity::error : Severity::note,
                              fmt::format("the partition {} has no usable node, of {}", name, capacity.configured),
                              "see the findings for its nodes; its jobs wait until then"});
  }
  return audit;
}

}  // namespace neap::fleet
