#include "fleet/plan.h"

#include <algorithm>

#include "fleet/launches.h"
#include "fleet/remedies.h"
#include "fleet/setback.h"
#include "fleet/spares.h"

namespace neap::fleet {
namespace {

using provider::InstanceState;

// Slurm's own delay is over by then.
constexpr Duration requeue_memory = 3min;
// slurmd refuses a job that comes back within the second in which it ended.
constexpr Duration requeue_pause = 1s;

// Failures that no longer count, or that a later boot of the same group has shown to be over.
void plan_forgiveness(Draft& draft, std::span<const Assessed> nodes) {
  const Ledger& ledger = draft.world.ledger;
  if (ledger.setbacks.empty() && ledger.outages.empty()) return;
  std::map<GroupName, Time> last_good_launch;
  for (const auto& [node, condition] : nodes) {
    if (!is_in_service(condition) || node.needs_a_new_instance()) continue;
    Time& last = last_good_launch[node.goal->group.name];
    last = std::max(last, node.binding->since);
  }
  std::set<NodeName> remembered;
  std::set<GroupName> troubled;
  for (const auto& [node, condition] : nodes) {
    if (node.setback == nullptr && node.outage == nullptr) continue;
    const Time good = last_good_launch[node.goal->group.name];
    if (node.outage != nullptr && good <= node.outage->at && node.now - node.outage->at < setback_memory)
      troubled.insert(node.outage->group);
    if (node.setback == nullptr) continue;
    const Setback& setback = *node.setback;
    const bool is_old = node.now - setback.at > (is_a_loss(setback.cause) ? sound_lifetime : setback_memory);
    const bool is_refuted = !is_a_loss(setback.cause) && good > setback.at && !node.is_static;
    const bool is_over = is_in_service(condition) ? !is_a_loss(setback.cause) || is_old
                                                  : condition == Condition::off && (is_old || is_refuted);
    if (!is_over) remembered.insert(node.name);
  }
  for (const auto& setback : draft.plan.records.setbacks) remembered.insert(setback.node);
  for (const auto& [name, setback] : ledger.setbacks) {
    if (!remembered.contains(name)) draft.plan.records.forgiven.push_back(name);
  }
  for (const auto& [group, outage] : ledger.outages) {
    if (troubled.contains(group)) continue;
    draft.plan.records.ended_outages.push_back(group);
    if (outage.closures > 0) draft.plan.news[{"nodeset_reopened", fmt::format("{} is back in full service", group)}];
  }
}

void plan_requeues(Draft& draft) {
  const World& world = draft.world;
  if (!world.jobs || world.ledger.requeues.empty()) return;
  std::map<slurm::JobId, const slurm::Job*> jobs;
  for (const auto& job : *world.jobs) jobs.emplace(job.id, &job);
  Records& records = draft.plan.records;
  for (const auto& [id, requeue] : world.ledger.requeues) {
    const slurm::Job* job = jobs.contains(id) ? jobs.at(id) : nullptr;
    const bool is_back = job != nullptr && job->restarts > requeue.restarts;
    if (job == nullptr || (is_back && job->is_active()) || world.now - requeue.since > requeue_memory) {
      records.ended_requeues.push_back(id);
    } else if (is_back && job->is_pending() && requeue.pending_since == Time()) {
      records.requeues.emplace_back(requeue).pending_since = world.now;
    } else if (is_back && job->is_pending() && world.now - requeue.pending_since >= requeue_pause) {
      // Slurm sets the delay when the job's clean-up ends, which may be after it was first lifted.
      if (!requeue.spared || job->reason == "BeginTime")
        draft.plan.job_changes[slurm::JobChange::start_now].push_back(job->handle());
      // A node that wakes from a hang finds several copies of the job's launch, and fails it. The job is not at fault.
      if (job->reason == "launch failed requeued held")
        draft.plan.job_changes[slurm::JobChange::release].push_back(job->handle());
      if (requeue.spared) continue;
      records.requeues.emplace_back(requeue).spared = true;
      draft.plan.news[{"requeued", fmt::format("job {} was requeued, and may start again at once", id)}];
    }
  }
}

void plan_orphans(Draft& draft) {
  const World& world = draft.world;
  if (!world.instances || world.full_disk) return;
  const auto claimed = claimed_instances(world.ledger);
  // A pending launch's instances get their nodes when it is settled.
  std::set<GroupName> spoken_for{head_group};
  for (const auto& [group, pending] : world.ledger.launches) spoken_for.insert(launched_as(group));
  for (const auto& [id, instance] : *world.instances) {
    const bool exists = instance.state == InstanceState::running || instance.state == InstanceState::stopped;
    if (!exists || claimed.contains(id) || spoken_for.contains(instance.group) ||
        world.now - instance.launched <= orphan_grace)
      continue;
    draft.plan.terminations.push_back(id);
    draft.plan.news[{"orphan",
                     fmt::format("the instance {} of {} belongs to no node, and is terminated", id, instance.group)}];
  }
}

// Slurm can have the new definition of a node that has no instance, and that no job can get or asks for.
void plan_layout(Draft& draft, std::span<const Assessed> nodes) {
  const World& world = draft.world;
  const Layout& layout = world.ledger.layout;
  if (!layout.freed.empty() && nodes.front().node.slurm_is_current)
    return draft.plan.records.layout.emplace(layout).freed.clear();
  if (!world.jobs || !world.slurm || (layout.holdovers.empty() && layout.retired.empty())) return;
  std::set<NodeName> required;
  std::set<std::string> named;
  std::set<std::string> used;  // by jobs that have no other, and by nodes
  for (const auto& job : *world.jobs) {
    required.insert(job.required_nodes.begin(), job.required_nodes.end());
    named.insert(job.partitions.begin(), job.partitions.end());
    if (std::ranges::all_of(job.partitions, [&](const std::string& name) { return layout.retired.contains(name); }))
      used.insert(job.partitions.begin(), job.partitions.end());
  }
  std::set<NodeName> free;
  for (const auto& [node, condition] : nodes) {
    if (!node.is_holdover || node.binding != nullptr) continue;
    if (node.goal->purpose == Purpose::removed && required.contains(node.name)) continue;
    const bool stays_out =
        node.slurm == nullptr || (node.slurm->state.is_withheld() && !node.slurm->state.has_jobs() &&
                                  !node.slurm->state.has_any({slurm::Flag::power_down, slurm::Flag::powering_down}) &&
                                  (node.slurm->state.base() == slurm::Base::down || node.is_an_operators()));
    if (stays_out) free.insert(node.name);
  }
  Layout next = without_holdovers(layout, free);
  for (const auto& holdover : next.holdovers) used.insert(holdover.partition);
  if (std::ranges::all_of(*world.jobs, &slurm::Job::is_pending))
    std::erase_if(next.retired, [&](const std::string& name) { return !used.contains(name) && !named.contains(name); });
  next.hidden = next.retired;
  std::erase_if(next.hidden, [&](const std::string& name) { return used.contains(name); });
  if (next != layout) draft.plan.records.layout = std::move(next);
}

void plan_verdict(Draft& draft, std::span<const Assessed> nodes) {
  const auto& trial = nodes.front().node.agenda->trial;
  if (!trial || draft.world.ledger.verdict.trial == trial->id) return;
  const AgentState* head = head_agent(draft.world);
  bool is_decided = head != nullptr && head->verdict.trial == trial->id;
  std::optional<Error> failure = is_decided ? head->verdict.failure : std::nullopt;
  for (const auto& [node, condition] : nodes) {
    if (node.goal->purpose != Purpose::canary) continue;
    is_decided &= condition == Condition::serving;
    if (failure || node.setback == nullptr || node.setback->cause.code == "node_reclaimed") continue;
    failure = node.setback->cause;
    failure->cause =
        fmt::format("{}, a canary for {}, failed: {}", node.name, launched_as(node.goal->group.name), failure->cause);
  }
  if (!is_decided && !failure) return;
  draft.plan.records.verdict = {.trial = trial->id, .failure = failure};
  draft.plan.news[failure ? News{"update_rejected", failure->cause}
                          : News{"update_proved", "the new configuration has passed its trial"}];
}

}  // namespace

bool needs_jobs(const World& world, std::span<const Assessed> nodes) {
  const Ledger& ledger = world.ledger;
  if (!world.slurm) return false;
  if (!ledger.requeues.empty() || !ledger.layout.holdovers.empty() || ledger.layout.retired != ledger.layout.hidden)
    return true;
  const auto has_jobs = [](const auto& node) { return node.second.state.has_jobs(); };
  if (!ledger.layout.retired.empty() && std::ranges::none_of(*world.slurm, has_jobs)) return true;
  return std::ranges::any_of(nodes, [](const Assessed& each) {
    using enum Condition;
    const auto& [node, condition] = each;
    if (node.slurm == nullptr) return false;
    if (condition == wanted || condition == reclaimed) return true;
    if (condition == draining) return node.slurm->state.has(slurm::Flag::not_responding);
    return node.slurm->state.has_jobs() &&
           !is_one_of(condition, {busy, completing, booting, joining, awaiting_slurm, held, unknown});
  });
}

Plan plan(const World& world, std::span<const Assessed> nodes) {
  Draft draft(world);
  // The old nodes serve until a new head has shown that it can.
  if (!head_is_ready(world)) return {};
  plan_requeues(draft);
  plan_remedies(draft, nodes);
  plan_forgiveness(draft, nodes);
  plan_orphans(draft);
  plan_layout(draft, nodes);
  plan_verdict(draft, nodes);
  plan_spares(draft, nodes);
  plan_launches(draft, nodes);
  return std::move(draft).finish();
}

}  // namespace neap::fleet
