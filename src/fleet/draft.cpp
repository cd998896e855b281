#include "fleet/draft.h"

#include "fleet/setback.h"

namespace neap::fleet {

Draft::Draft(const World& seen) : world(seen) {
  if (!world.jobs) return;
  for (const auto& job : *world.jobs) {
    if (!job.is_active()) continue;
    for (const auto& node : job.nodes) jobs_[node].push_back(&job);
  }
}

std::span<const slurm::Job* const> Draft::jobs_on(const Node& node) const {
  const auto* jobs = find_in(jobs_, node.name);
  return jobs == nullptr ? std::span<const slurm::Job* const>() : *jobs;
}

void Draft::tell(const Node& node, News news) { plan.news[std::move(news)].push_back(node.name); }

void Draft::change(const Node& node, slurm::Transition transition, std::string reason, News news) {
  plan.changes[{transition, std::move(reason), std::move(news)}].push_back(node.name);
}

void Draft::mark_down(const Node& node, const Error& cause) {
  if (node.slurm == nullptr) return;
  if (node.slurm->state.base() == slurm::Base::down && !node.slurm->state.has(slurm::Flag::completing)) return;
  if (node.is_an_operators() && !node.slurm->state.has_jobs()) return;
  spare_jobs(node);
  const bool keeps_reason = node.is_an_operators() && !node.slurm->reason.empty();
  const bool has_run_jobs =
      node.slurm->state.has_jobs() && !node.slurm->state.has_any({slurm::Flag::powering_up, slurm::Flag::powered_down});
  change(node, has_run_jobs ? slurm::Transition::cut_off : slurm::Transition::down,
         keeps_reason ? node.slurm->reason : slurm::own_reason(cause.cause));
}

void Draft::spare_jobs(const Node& node) {
  for (const slurm::Job* job : jobs_on(node)) {
    const Requeue* known = find_in(world.ledger.requeues, job->id);
    if (!job->can_be_requeued || (known != nullptr && known->restarts == job->restarts)) continue;
    if (spared_.insert(job->id).second)
      plan.records.requeues.push_back({.job = job->id, .restarts = job->restarts, .since = world.now});
  }
}

void Draft::release(Binding binding) {
  binding.released = true;
  plan.terminations.push_back(binding.instance);
  plan.records.bindings.push_back(std::move(binding));
}

void Draft::record_failure(const Node& node, const Error& cause) {
  plan.records.setbacks.push_back(suffer(node, cause));
  tell(node, {cause.code, cause.cause});
  if (is_a_loss(cause) || !node.belongs_in_slurm() || node.goal->purpose != Purpose::serving) return;
  const GroupName& group = node.goal->group.name;
  const Outage* before = outages_.contains(group) ? &outages_.at(group) : node.outage;
  const Outage outage = suffer(before, node, cause);
  if (outage.closures > (before != nullptr ? before->closures : 0)) {
    plan.news[{"nodeset_closed", fmt::format("{} is out of service for {}, so that Slurm moves its jobs: {}", group,
                                             format_duration(end_of_hold(outage) - world.now), cause.cause)}];
  }
  outages_[group] = outage;
}

Plan Draft::finish() && {
  for (auto& [group, outage] : outages_) {
    std::erase(plan.records.ended_outages, group);
    plan.records.outages.push_back(std::move(outage));
  }
  std::erase_if(plan.records.ended_requeues, [&](const slurm::JobId& job) { return spared_.contains(job); });
  return std::move(plan);
}

}  // namespace neap::fleet
