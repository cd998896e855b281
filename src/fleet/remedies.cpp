#include "fleet/remedies.h"

#include <algorithm>

#include "fleet/setback.h"

namespace neap::fleet {
namespace {

using slurm::Base;
using slurm::Flag;
using slurm::Transition;

// Within the two minutes that a cloud gives.
constexpr Duration time_to_save = 100s;

std::string reason_to_go(const Node& node) {
  if (node.closure != nullptr) return node.closure->cause;
  if (node.ailment() != nullptr) return node.ailment()->cause;
  if (node.goal->purpose == Purpose::removed) return "an update has removed it";
  if (node.defect() != nullptr) return node.defect()->cause.cause;
  if (node.binding->machine.empty()) return "its agent is of an older neap";
  if (node.needs_a_new_instance()) return "an update has changed its configuration";
  if (node.has_missed_an_update()) return "it has not taken an update";
  return node.silence > suspect_silence ? "its agent has stopped answering" : "Slurm finds it faulty";
}

// One that was drained while it booted still has the job that it booted for, and that job's prolog waits for it.
bool can_start_its_job(const Node& node) {
  const slurm::NodeState& state = node.slurm->state;
  return node.agent_is(Phase::ready) && state.has_jobs() && !state.has_any({Flag::powering_up, Flag::not_responding});
}

class Remedies {
 public:
  explicit Remedies(Draft& draft) : draft_(draft), records_(draft.plan.records) {
    const Ledger& ledger = draft.world.ledger;
    allowance_ = repair_allowance(ledger.bindings.size());
    for (const auto& [name, setback] : ledger.setbacks) {
      if (is_a_repair(setback.cause) && draft.world.now - setback.at < 1min) --allowance_;
    }
    for (const auto& [name, binding] : ledger.bindings) {
      if (binding.kept_until != Time() && !binding.released) keeping_.insert(binding.group);
    }
  }

  void apply(const Assessed& assessed) {
    using enum Condition;
    const Node& node = assessed.node;
    // Its records may fail, and so may Slurm's: nothing is given up on what either says.
    if (draft_.world.full_disk && is_one_of(assessed.condition, {evicted, unwanted, stopping})) return;
    switch (assessed.condition) {
      case idle:
      case busy:
      case completing:
      case serving: return follow(node, true);
      case unresponsive:
      case draining:
        // Slurm may requeue them before neap does.
        if (node.slurm->state.has(Flag::not_responding)) draft_.spare_jobs(node);
        [[fallthrough]];
      case held: return follow(node, can_start_its_job(node));
      case booting:
      case joining:
      case rebooting:
      case lingering:
      case awaiting_slurm:
      case unknown: return follow(node, false);
      case off:
      case wanted: return;  // launches are planned for whole groups
      case kept: return draft_.mark_down(node, node.setback->cause);
      case asleep: return draft_.change(node, Transition::power_up);
      case barred: return draft_.mark_down(node, *bar_on(node));
      case left_down: return clear(node);
      case latched:
        return draft_.change(
            node, Transition::power_down, {},
            {"latched",
             "it was powered down and marked as not responding, so Slurm never chose it; the mark is cleared"});
      case reusable: return draft_.change(node, Transition::resume);
      case outdated: return node.belongs_in_slurm() ? drain(node) : dismiss(node);
      case reprieved: return reprieve(node);
      case evicted: return evict(node);
      case reclaimed: return make_way(assessed);
      case unwanted: return retire(node);
      case stopping: return keep_stopping(node);
      case stopped: return records_.unbound.push_back(node.name);
      case hung: return allowance_-- > 0 ? give_up(assessed) : draft_.spare_jobs(node);
      case boot_failed:
      case boot_timed_out:
      case faulted:
      case lost:
      case stuck: return give_up(assessed);
    }
  }

 private:
  // Keeps the record of a node that is staying up to date.
  void follow(const Node& node, bool in_service) {
    if (node.binding == nullptr) return;
    Binding binding = *node.binding;
    if (node.instance != nullptr && !node.instance->address.empty()) binding.address = node.instance->address;
    if (in_service && !std::exchange(binding.joined, true))
      draft_.tell(node, {"joined", node.goal->purpose == Purpose::canary ? "it has booted" : "it is in service"});
    if (node.goal->purpose == Purpose::serving) {
      binding.role = node.role();
      binding.grace = node.goal->group.grace;
    }
    if (binding != *node.binding) records_.bindings.push_back(binding);
  }

  // `resume` would latch it.
  void clear(const Node& node) {
    const slurm::NodeState& state = node.slurm->state;
    if (state.base() != Base::down && (state.has_jobs() || state.has(Flag::powering_up) || state.base() == Base::error))
      return draft_.mark_down(node, {.cause = "it has no instance"});
    News news;
    if (node.is_withheld_by(slurm::Author::slurm))
      news = {"cleared",
              fmt::format("it has no instance, and Slurm had left it out of service: {}", node.slurm->reason)};
    draft_.change(node, state.base() == Base::down ? Transition::power_down_force : Transition::power_down, {},
                  std::move(news));
  }

  void drain(const Node& node) {
    // Slurm is about to requeue the job for which the check ran.
    if (node.defect() != nullptr) draft_.spare_jobs(node);
    const std::string reason = reason_to_go(node);
    draft_.change(node, Transition::drain, slurm::own_reason(reason),
                  {"draining", reason + "; it takes no new jobs, and goes when it has none"});
  }

  // Under another name if a new instance needs this one. The name derives from the instance, so a repeat is harmless.
  void dismiss(const Node& node) {
    Binding binding = *node.binding;
    const bool is_replaced = node.goal->purpose == Purpose::serving;
    const Duration grace = is_replaced ? node.goal->group.grace : binding.grace;
    binding.role = Role::login;
    binding.leaves = node.now + grace;
    draft_.tell(node, {"departing",
                       fmt::format("{}; its users have {} to log out", reason_to_go(node), format_duration(grace))});
    if (is_replaced) {
      const std::string& id = binding.instance.text();
      binding.node =
          NodeName(fmt::format("{}-old-{}", node.name, id.substr(id.size() - std::min<std::size_t>(id.size(), 4))));
      records_.unbound.push_back(node.name);
    }
    records_.bindings.push_back(std::move(binding));
  }

  void reprieve(const Node& node) {
    const News news{"reprieved", "it stays, as the reason to replace it is gone"};
    if (node.belongs_in_slurm()) return draft_.change(node, Transition::resume, {}, news);
    records_.bindings.emplace_back(*node.binding).leaves = {};
    draft_.tell(node, news);
  }

  void evict(const Node& node) {
    const Error cause = node.agenda->stopped ? fleet_stopped()
                        : node.is_holdover   ? redefinition()
                                             : Error{.cause = reason_to_go(node)};
    draft_.mark_down(node, cause);
    draft_.tell(node, {"terminated", cause.cause + "; its batch jobs are requeued"});
    draft_.release(*node.binding);
  }

  void retire(const Node& node) {
    const bool is_replaced = node.needs_a_new_instance() || node.has_missed_an_update() || node.closure != nullptr ||
                             node.ailment() != nullptr;
    draft_.tell(node, {"terminated", node.binding->kept_until != Time() ? "its time for debugging is over"
                                     : node.binding->group != launched_as(node.binding->group) ? "its trial is over"
                                     : is_replaced                                             ? reason_to_go(node)
                                                   : "Slurm no longer needs it"});
    draft_.release(*node.binding);
  }

  void keep_stopping(const Node& node) {
    if (node.instance == nullptr || node.instance->state != provider::InstanceState::terminating)
      draft_.plan.terminations.push_back(node.binding->instance);
    if (node.slurm == nullptr || node.slurm->state.has_any({Flag::powering_down, Flag::powered_down})) return;
    // The controller may have ended between releasing it and telling Slurm.
    const auto bar = bar_on(node);
    const slurm::NodeState& state = node.slurm->state;
    if (bar || (!state.has(Flag::powering_up) && (state.has_jobs() || !state.is_withheld())))
      draft_.mark_down(node, bar.value_or(Error{.cause = "its instance is being terminated"}));
  }

  // A job that only got a signal would end, and count as finished. So it is requeued, which signals it; and one that
  // cannot be is failed first, and then signalled by the agent.
  void make_way(const Assessed& assessed) {
    const Node& node = assessed.node;
    const slurm::NodeState& state = node.slurm->state;
    const Error cause = cause_of(assessed, draft_.world);
    if (!node.binding->joined) return give_up(assessed);
    if (!state.is_withheld())
      draft_.change(node, Transition::drain, slurm::own_reason(cause.cause),
                    {"reclaim_notice",
                     "the provider is taking its instance back; its jobs are signalled, and batch jobs requeued"});
    if (!state.is_withheld() || !draft_.world.jobs) return;
    draft_.spare_jobs(node);
    bool awaits_requeue = state.has(Flag::completing);
    for (const slurm::Job* job : draft_.jobs_on(node)) {
      awaits_requeue |= job->can_be_requeued;
      if (job->can_be_requeued && requeued_.insert(job->id).second)
        draft_.plan.job_changes[slurm::JobChange::requeue].push_back(job->handle());
    }
    if (awaits_requeue) return;
    if (state.has_jobs()) return draft_.mark_down(node, cause);
    if (state.base() == Base::down && node.binding->leaves == Time()) {
      records_.bindings.emplace_back(*node.binding).leaves = node.now + time_to_save;
    } else if (state.base() != Base::down || node.agent->vacant || node.now >= node.binding->leaves) {
      give_up(assessed);
    }
  }

  void give_up(const Assessed& assessed) {
    const Node& node = assessed.node;
    // Only `up` can replace the head.
    if (node.role() == Role::head || draft_.world.full_disk) return;
    const Error cause = cause_of(assessed, draft_.world);
    draft_.mark_down(node, cause);
    draft_.record_failure(node, cause);
    // A request to power down can be lost in a state that Slurm never looks at again.
    if (assessed.condition == Condition::stuck && node.slurm->state.has(Flag::power_down))
      draft_.change(node, Transition::power_down_force);
    if (node.binding == nullptr) return;
    // One of each group tells as much as all of them.
    const Duration hold = node.agenda->hold_failed_nodes;
    const bool can_keep =
        hold > 0ms && is_a_failed_boot(cause) && !node.has_ended() && node.goal->purpose == Purpose::serving;
    if (!can_keep || !keeping_.insert(node.goal->group.name).second) return draft_.release(*node.binding);
    records_.bindings.emplace_back(*node.binding).kept_until = node.now + hold;
    draft_.tell(node, {"kept", fmt::format("its instance is kept for {}, for debugging", format_duration(hold))});
  }

  Draft& draft_;
  Records& records_;
  int allowance_ = 0;
  std::set<GroupName> keeping_;
  std::set<slurm::JobId> requeued_;
};

}  // namespace

int repair_allowance(std::size_t instances) { return std::max(3, static_cast<int>(instances / 10)); }

void plan_remedies(Draft& draft, std::span<const Assessed> nodes) {
  Remedies remedies(draft);
  for (const auto& node : nodes) remedies.apply(node);
}

}  // namespace neap::fleet
