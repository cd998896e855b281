#include "fleet/plan.h"

#include <algorithm>
#include <set>

#include "fleet/setback.h"

namespace neap::fleet {
namespace {

using provider::InstanceState;
using slurm::Transition;

constexpr Duration setback_memory = 1h;

void change(Plan& plan, const Node& node, Transition transition, std::string reason = {}) {
  plan.changes[{.transition = transition, .reason = std::move(reason)}].push_back(node.name);
}

void release(Plan& plan, Binding binding) {
  binding.released = true;
  plan.terminations.push_back(binding.instance);
  plan.bindings.push_back(std::move(binding));
}

Binding new_binding(const Node& node, const InstanceId& instance, Time now) {
  return {.node = node.name, .instance = instance, .since = now, .config = node.goal->config};
}

// Keeps the record of a node that is staying up to date.
void follow(Plan& plan, const Node& node, bool in_service) {
  Binding binding = *node.binding;
  if (node.instance != nullptr && !node.instance->address.empty()) binding.address = node.instance->address;
  binding.joined |= in_service;
  if (binding != *node.binding) plan.bindings.push_back(binding);
  if (in_service && node.setback != nullptr) plan.forgiven.push_back(node.name);
}

// DOWN requeues the node's jobs and shows the cause in sinfo.
void mark_down(Plan& plan, const Node& node, const Error& cause) {
  if (node.slurm == nullptr || node.slurm->base() == slurm::Base::down) return;
  change(plan, node, Transition::down, std::string(own_reason_prefix) + cause.cause);
}

void give_up(Plan& plan, const Node& node, Error cause, Time now) {
  if (node.goal->group.role == Role::head) return;  // only `up` can replace it
  mark_down(plan, node, cause);
  plan.setbacks.push_back(suffer(node, std::move(cause), now));
  if (node.binding != nullptr) release(plan, *node.binding);
}

void recover(Plan& plan, const Node& node, Time now) {
  const auto advance = [&](Recovery next) { plan.setbacks.emplace_back(*node.setback).recovery = next; };
  const bool due = now >= end_of_hold(*node.setback, *node.goal);
  if (node.goal->group.role != Role::compute) {
    if (due) advance(Recovery::over);
    return;
  }
  if (node.slurm == nullptr) return;
  const bool down = node.slurm->base() == slurm::Base::down;
  if (node.setback->recovery == Recovery::holding) {
    mark_down(plan, node, node.setback->cause);
    if (down && due) advance(Recovery::clearing);
  } else if (!down) {
    advance(Recovery::over);
  } else if (!node.slurm->has(slurm::Flag::power_down)) {
    change(plan, node, Transition::power_down_force);  // `resume` would latch it
  }
}

void plan_node(Plan& plan, const Assessed& assessed, Time now) {
  using enum Condition;
  const Node& node = assessed.node;
  switch (assessed.condition) {
    case idle:
    case busy:
    case serving: return follow(plan, node, true);
    case booting:
    case joining:
    case unresponsive:
    case draining:
    case held:
    case unknown: return node.binding != nullptr ? follow(plan, node, false) : void();
    case off:
      if (node.setback != nullptr && now - node.setback->at > setback_memory) plan.forgiven.push_back(node.name);
      return;
    case awaiting_slurm:
    case wanted: return;  // launches are planned for whole groups
    case asleep: return change(plan, node, Transition::power_up);
    case outdated: return change(plan, node, Transition::power_down_asap);
    case reusable: return change(plan, node, Transition::resume);
    case latched: return change(plan, node, Transition::power_down);
    case left_down: return change(plan, node, Transition::power_down_force);
    case unwanted: return release(plan, *node.binding);
    case stopping:
      if (node.instance == nullptr || node.instance->state != InstanceState::terminating) {
        plan.terminations.push_back(node.binding->instance);
      }
      return;
    case stopped: return plan.unbound.push_back(node.name);
    case boot_failed:
    case boot_timed_out:
    case undersized:
    case lost: return give_up(plan, node, cause_of(assessed), now);
    case recovering: return recover(plan, node, now);
  }
}

// Records of nodes that the spec no longer has.
void plan_removed(Plan& plan, const World& world, std::span<const Assessed> nodes) {
  std::set<NodeName> recorded;
  for (const auto& [node, condition] : nodes) {
    if (node.binding != nullptr || node.setback != nullptr) recorded.insert(node.name);
  }
  for (const auto& [name, setback] : world.ledger.setbacks) {
    if (!recorded.contains(name)) plan.forgiven.push_back(name);
  }
  for (const auto& [name, binding] : world.ledger.bindings) {
    if (recorded.contains(name) || !world.instances) continue;
    const auto* instance = find_in(*world.instances, binding.instance);
    if (instance != nullptr && instance->state == InstanceState::terminated) {
      plan.unbound.push_back(name);
    } else if (!binding.released) {
      release(plan, binding);
    } else if (instance == nullptr || instance->state != InstanceState::terminating) {
      plan.terminations.push_back(binding.instance);
    }
  }
}

std::set<InstanceId> claimed_instances(const Ledger& ledger) {
  std::set<InstanceId> claimed;
  for (const auto& [name, binding] : ledger.bindings) claimed.insert(binding.instance);
  return claimed;
}

void plan_orphans(Plan& plan, const World& world) {
  if (!world.instances) return;
  const auto claimed = claimed_instances(world.ledger);
  for (const auto& [id, instance] : *world.instances) {
    const bool exists = instance.state == InstanceState::running || instance.state == InstanceState::stopped;
    // A pending launch's instances get their nodes when it is settled.
    const bool spoken_for =
        claimed.contains(id) || instance.group == head_group || world.ledger.launches.contains(instance.group);
    if (exists && !spoken_for && world.now - instance.launched > orphan_grace) plan.terminations.push_back(id);
  }
}

void plan_launches(Plan& plan, const World& world, std::span<const Assessed> nodes) {
  if (!head_is_ready(world)) return;
  std::map<GroupName, std::vector<NodeName>> wanted;
  for (const auto& [group, pending] : world.ledger.launches) wanted[group];
  for (const auto& [node, condition] : nodes) {
    if (condition == Condition::wanted) wanted[node.goal->group.name].push_back(node.name);
  }
  for (auto& [group, names] : wanted) plan.launches.push_back({.group = group, .nodes = std::move(names)});
}

}  // namespace

Plan plan(const World& world, std::span<const Assessed> nodes) {
  Plan plan;
  for (const auto& node : nodes) plan_node(plan, node, world.now);
  plan_removed(plan, world, nodes);
  plan_orphans(plan, world);
  plan_launches(plan, world, nodes);
  return plan;
}

Plan settle(const Launch& launch, const provider::LaunchOutcome& outcome, const World& world,
            std::span<const Assessed> nodes) {
  // A repeated request gives instances that may have their nodes already.
  const auto claimed = claimed_instances(world.ledger);
  auto free = outcome.launched;
  std::erase_if(free, [&](const InstanceId& id) { return claimed.contains(id); });
  Plan plan;
  auto next = free.begin();
  for (const auto& [node, condition] : nodes) {
    if (condition != Condition::wanted || node.goal->group.name != launch.group) continue;
    if (next != free.end()) {
      plan.bindings.push_back(new_binding(node, *next++, world.now));
    } else if (outcome.refusal) {
      give_up(plan, node, *outcome.refusal, world.now);
    }
  }
  plan.terminations.assign(next, free.end());
  return plan;
}

}  // namespace neap::fleet
