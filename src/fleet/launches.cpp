#include "fleet/launches.h"

#include <algorithm>

#include "base/text.h"
#include "fleet/setback.h"

namespace neap::fleet {
namespace {

// Nodes of one group that are of use only together.
using Share = std::vector<const Node*>;

// Those of older jobs first. A node that several jobs have goes with the oldest.
std::vector<Share> shares_of(const Draft& draft, std::span<const Node* const> wanted) {
  std::map<std::pair<std::size_t, std::string>, Share> by_job;
  std::vector<Share> alone;
  for (const Node* node : wanted) {
    std::optional<std::pair<std::size_t, std::string>> oldest;
    for (const slurm::Job* job : draft.jobs_on(*node)) {
      const std::pair number(job->id.text().size(), job->id.text());
      oldest = std::min(oldest.value_or(number), number);
    }
    (oldest && node->agenda->scaling != Scaling::best_effort ? by_job[*oldest] : alone.emplace_back()).push_back(node);
  }
  std::vector<Share> shares;
  shares.reserve(by_job.size() + alone.size());
  for (auto& [job, share] : by_job) shares.push_back(std::move(share));
  shares.insert(shares.end(), alone.begin(), alone.end());
  return shares;
}

// After repeated failed boots, one node at a time finds out whether the cause is gone.
bool is_on_probation(const Node& node) {
  return node.outage != nullptr && node.outage->closures > 0 && is_a_failed_boot(node.outage->cause);
}

// A job that cannot have all its nodes holds none: those that start for it alone, in any group, are given back.
void give_back(Draft& draft, const std::set<const slurm::Job*>& doomed, const std::set<NodeName>& settled,
               std::span<const Assessed> nodes) {
  for (const auto& [node, condition] : nodes) {
    const auto jobs = draft.jobs_on(node);
    if (jobs.empty() || settled.contains(node.name) || (node.is_static && node.binding != nullptr)) continue;
    if (!is_one_of(condition, {Condition::wanted, Condition::booting, Condition::joining})) continue;
    if (!std::ranges::all_of(jobs, [&](const slurm::Job* job) { return doomed.contains(job); })) continue;
    const Error cause{.cause = "its job could not have all its nodes"};
    draft.mark_down(node, cause);
    if (node.binding == nullptr) continue;
    draft.tell(node, {"terminated", cause.cause});
    draft.release(*node.binding);
  }
}

}  // namespace

std::set<InstanceId> claimed_instances(const Ledger& ledger) {
  std::set<InstanceId> claimed;
  for (const auto& [name, binding] : ledger.bindings) claimed.insert(binding.instance);
  return claimed;
}

void plan_launches(Draft& draft, std::span<const Assessed> nodes) {
  const World& world = draft.world;
  if (world.full_disk) return;
  std::map<GroupName, std::vector<const Node*>> wanted;
  std::set<GroupName> probing;
  for (const auto& [node, condition] : nodes) {
    const GroupName& group = node.goal->group.name;
    if (condition == Condition::wanted && (world.jobs || !node.belongs_in_slurm())) wanted[group].push_back(&node);
    const bool is_trying = is_one_of(condition, {Condition::booting, Condition::joining}) || is_failing(condition);
    if (is_trying && is_on_probation(node) && node.binding != nullptr && node.binding->since > node.outage->at)
      probing.insert(group);
  }
  // Unless the nodes can be seen, an answer would leave its instances without them.
  if (world.slurm && (world.jobs || !needs_jobs(world, nodes))) {
    for (const auto& [group, pending] : world.ledger.launches) wanted[group];
  }
  for (auto& [group, members] : wanted) {
    if (!members.empty() && is_on_probation(*members.front())) members.resize(probing.contains(group) ? 0 : 1);
    if (members.empty() && !world.ledger.launches.contains(group)) continue;
    Launch& launch = draft.plan.launches.emplace_back(Launch{.group = group});
    for (const Node* node : members) launch.nodes.push_back(node->name);
    if (members.empty() || members.front()->agenda->scaling != Scaling::all_or_nothing) continue;
    launch.least = static_cast<int>(std::ranges::min(shares_of(draft, members), {}, &Share::size).size());
  }
}

Plan settle(const Launch& launch, const PendingLaunch& asked, const provider::LaunchOutcome& outcome,
            const World& world, std::span<const Assessed> nodes) {
  // A repeated request gives instances that may have their nodes already.
  const auto claimed = claimed_instances(world.ledger);
  auto free = outcome.launched;
  std::erase_if(free, [&](const InstanceId& id) { return claimed.contains(id); });
  const std::set<NodeName> names(launch.nodes.begin(), launch.nodes.end());
  std::vector<const Node*> wanted;
  for (const auto& each : nodes) {
    // What was asked for before an update is of no use after it.
    if (names.contains(each.node.name) && each.node.goal->machine == asked.machine) wanted.push_back(&each.node);
  }

  Draft draft(world);
  std::set<const slurm::Job*> doomed;
  auto next = free.begin();
  for (const Share& share : shares_of(draft, wanted)) {
    const bool is_refused = free.end() - next < std::ssize(share) && outcome.refusal;
    for (const Node* node : share) {
      if (is_refused) {
        draft.mark_down(*node, *outcome.refusal);
        draft.record_failure(*node, *outcome.refusal);
        if (node->agenda->scaling != Scaling::best_effort)
          doomed.insert(draft.jobs_on(*node).begin(), draft.jobs_on(*node).end());
      } else if (next != free.end()) {
        const Goal& goal = *node->goal;
        draft.plan.records.bindings.push_back({.node = node->name,
                                               .instance = *next++,
                                               .since = world.now,
                                               .config = goal.config,
                                               .machine = goal.machine,
                                               .group = goal.group.name,
                                               .role = node->role(),
                                               .grace = goal.group.grace});
        draft.tell(*node, {"launched", goal.purpose == Purpose::canary
                                           ? fmt::format("it is a canary for {}", launched_as(goal.group.name))
                                       : node->is_static ? "the file wants it always up"
                                                         : "Slurm has asked for it"});
      }
    }
  }
  give_back(draft, doomed, names, nodes);
  draft.plan.terminations.insert(draft.plan.terminations.end(), next, free.end());
  if (next != free.end())
    draft.plan.news[{"surplus", fmt::format("{} of {} went back at once, as no job could start on them",
                                            counted(free.end() - next, "instance"), launch.group)}];
  draft.plan.records.ended_launches.push_back(launch.group);
  return std::move(draft).finish();
}

}  // namespace neap::fleet
