#include "fleet/launches.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "fleet/caps.h"
#include "fleet/setback.h"

namespace neap::fleet {
namespace {

// Nodes that are of use only together.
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

void refuse(Draft& draft, const Node& node, const Error& cause, std::set<const slurm::Job*>& doomed) {
  draft.mark_down(node, cause);
  draft.record_failure(node, cause);
  if (node.agenda->scaling != Scaling::best_effort)
    doomed.insert(draft.jobs_on(node).begin(), draft.jobs_on(node).end());
}

std::optional<Cost> hour_of(const Budget& budget, const GroupName& group) {
  const Tariff* tariff = find_in(budget.tariffs, group);
  if (tariff == nullptr) return std::nullopt;
  return budget.short_of_spot.contains(group) ? tariff->fallback : tariff->usual;
}

// Static nodes come first, then jobs by their age. The rest are refused, as a provider without capacity would.
void hold_to_the_caps(Draft& draft, std::map<GroupName, std::vector<const Node*>>& wanted,
                      std::span<const Assessed> nodes) {
  const Budget& budget = draft.world.budget;
  if (!budget.allowance && !budget.trial_allowance) return;
  std::vector<const Node*> all;
  for (const auto& [group, members] : wanted) {
    // A pending launch is only repeated, and has been paid for.
    if (!members.empty() && members.front()->role() == Role::compute && !draft.world.ledger.launches.contains(group))
      all.insert(all.end(), members.begin(), members.end());
  }
  const std::vector<Share> by_age = shares_of(draft, all);
  std::vector<Share> shares;
  for (const bool is_static : {true, false})
    std::ranges::copy_if(by_age, std::back_inserter(shares),
                         [&](const Share& share) { return share.front()->is_static == is_static; });
  auto allowance = budget.allowance;
  auto trial_allowance = budget.trial_allowance;
  std::set<const slurm::Job*> doomed;
  std::set<NodeName> refused;
  for (const Share& share : shares) {
    Estimate price;
    for (const Node* node : share) price += hour_of(budget, node->goal->group.name)->compute;
    const bool is_canary = share.front()->goal->purpose == Purpose::canary;
    auto refusal = take(is_canary ? trial_allowance : allowance, price);
    if (refusal && is_canary) refusal->fix += ", or update with --skip-canaries";
    if (auto& other = is_canary ? allowance : trial_allowance; other && !refusal) other->hourly -= price.known;
    if (!refusal) continue;
    for (const Node* node : share) {
      refuse(draft, *node, *refusal, doomed);
      refused.insert(node->name);
    }
  }
  give_back(draft, doomed, refused, nodes);
  for (auto& [group, members] : wanted)
    std::erase_if(members, [&](const Node* node) { return refused.contains(node->name); });
}

// Under a name of its own, so that it counts until it is known to be gone.
Binding surplus_binding(const InstanceId& id, const PendingLaunch& asked, Time now) {
  return {.node = NodeName("surplus-" + short_digest(id.text())),
          .instance = id,
          .since = now,
          .released = true,
          .group = asked.group,
          .hour = asked.hour};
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
  }
  hold_to_the_caps(draft, wanted, nodes);
  for (const auto& [group, members] : wanted) {
    if (members.empty() && !world.ledger.launches.contains(group)) continue;
    Launch& launch = draft.plan.launches.emplace_back(Launch{.group = group,
                                                             .falls_back = world.budget.short_of_spot.contains(group),
                                                             .hour = hour_of(world.budget, group)});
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
        refuse(draft, *node, *outcome.refusal, doomed);
      } else if (next != free.end()) {
        const Goal& goal = *node->goal;
        draft.plan.records.bindings.push_back({.node = node->name,
                                               .instance = *next++,
                                               .since = world.now,
                                               .config = goal.config,
                                               .machine = goal.machine,
                                               .group = goal.group.name,
                                               .role = node->role(),
                                               .grace = goal.group.grace,
                                               .fell_back = asked.falls_back,
                                               .hour = asked.hour});
        draft.tell(*node, {"launched", goal.purpose == Purpose::canary
                                           ? fmt::format("it is a canary for {}", launched_as(goal.group.name))
                                       : node->is_static ? "the file wants it always up"
                                                         : "Slurm has asked for it"});
      }
    }
  }
  give_back(draft, doomed, names, nodes);
  draft.plan.terminations.insert(draft.plan.terminations.end(), next, free.end());
  for (auto id = next; asked.hour && id != free.end(); ++id)
    draft.plan.records.bindings.push_back(surplus_binding(*id, asked, world.now));
  if (next != free.end())
    draft.plan.news[{"surplus", fmt::format("{} of {} went back at once, as no job could start on them",
                                            counted(free.end() - next, "instance"), launch.group)}];
  draft.plan.records.ended_launches.push_back(launch.group);
  return std::move(draft).finish();
}

}  // namespace neap::fleet
