#include "fleet/condition.h"

namespace neap::fleet {
namespace {

using enum Condition;
using provider::InstanceState;
using slurm::Base;
using slurm::Flag;

// Only the provider's word counts: an instance that a listing omits may well be running.
bool is_in(const Node& node, InstanceState state) { return node.instance != nullptr && node.instance->state == state; }

bool has_ended(const Node& node) { return node.instance != nullptr && node.instance->state != InstanceState::running; }

bool agent_is(const Node& node, Phase phase) { return node.agent != nullptr && node.agent->phase == phase; }

bool is_overdue(const Node& node, Time now) {
  return !node.binding->joined && now - node.binding->since > node.goal->boot_timeout;
}

bool is_withheld(const slurm::NodeState& state) {
  return state.base() == Base::down || state.has_any({Flag::drain, Flag::fail});
}

Condition classify_head(const Node& node, Time now) {
  if (node.binding == nullptr) return unknown;
  if (agent_is(node, Phase::failed)) return boot_failed;
  if (agent_is(node, Phase::ready) || (node.agent == nullptr && node.binding->joined)) return serving;
  return is_overdue(node, now) ? boot_timed_out : booting;
}

Condition classify_login(const Node& node, Time now) {
  if (node.binding == nullptr) return wanted;
  if (node.binding->config != node.goal->config) return unwanted;
  return has_ended(node) ? lost : classify_head(node, now);
}

Condition classify_unbound(const Node& node, const slurm::NodeState& state) {
  if (node.set_down_by_neap && state.base() == Base::down && !state.has(Flag::power_down)) return left_down;
  if (state.has(Flag::powering_up)) return state.base() == Base::down ? held : wanted;
  if (state.has(Flag::powering_down)) {
    // `resume` on a drained node would latch it.
    return state.base() == Base::idle && !state.has_any({Flag::drain, Flag::completing}) ? reusable : awaiting_slurm;
  }
  if (state.has_any({Flag::power_up, Flag::power_down})) return awaiting_slurm;
  if (!state.has(Flag::powered_down)) return is_withheld(state) && !state.has_jobs() ? held : lost;
  if (state.has_jobs()) return awaiting_slurm;
  if (state.has_any({Flag::drain, Flag::fail})) return held;
  // With DOWN, this is what Slurm's own ResumeTimeout leaves.
  if (state.has(Flag::not_responding)) return latched;
  if (state.base() == Base::down) return held;
  if (!node.is_static) return off;
  return state.has(Flag::maintenance) ? held : asleep;
}

Condition classify_bound(const Node& node, const slurm::NodeState& state, Time now) {
  const bool starting = state.has(Flag::powering_up);
  if (!starting && state.has_any({Flag::powering_down, Flag::powered_down})) {
    return !node.binding->joined && state.base() == Base::down ? boot_timed_out : unwanted;
  }
  // Slurm went through a whole stop and start unseen, and will take only a machine that boots now.
  if (starting && node.binding->joined) return unwanted;
  if (agent_is(node, Phase::failed)) return boot_failed;
  if (has_ended(node)) return lost;
  if (state.has(Flag::invalid_reg)) return undersized;
  if (starting) {
    if (node.binding->config != node.goal->config) return unwanted;
    if (is_overdue(node, now)) return boot_timed_out;
    return agent_is(node, Phase::ready) ? joining : booting;
  }
  if (state.has(Flag::power_down)) return draining;
  if (is_withheld(state)) return held;
  if (node.binding->config != node.goal->config) return outdated;
  if (state.has(Flag::not_responding)) return unresponsive;
  return state.has_jobs() ? busy : idle;
}

}  // namespace

bool is_recovering(const Node& node) { return node.setback != nullptr && node.setback->recovery != Recovery::over; }

Condition classify(const Node& node, Time now) {
  const Role role = node.goal->group.role;
  if (role == Role::head) return classify_head(node, now);
  if (node.binding != nullptr && node.binding->released)
    return is_in(node, InstanceState::terminated) ? stopped : stopping;
  if (node.binding == nullptr && is_recovering(node)) return recovering;
  if (role == Role::login) return classify_login(node, now);
  if (node.slurm == nullptr || node.slurm->base() == Base::other || node.slurm->has(Flag::unknown)) return unknown;
  return node.binding == nullptr ? classify_unbound(node, *node.slurm) : classify_bound(node, *node.slurm, now);
}

std::vector<Assessed> assess(const World& world, std::span<const Goal> goals) {
  std::vector<Assessed> all;
  const auto add = [&](const Goal& goal, const NodeName& name, bool is_static) {
    Node node{.name = name,
              .goal = &goal,
              .is_static = is_static,
              .set_down_by_neap = world.set_down_by_neap.contains(name),
              .slurm = world.slurm ? find_in(*world.slurm, name) : nullptr,
              .binding = find_in(world.ledger.bindings, name),
              .setback = find_in(world.ledger.setbacks, name)};
    if (node.binding != nullptr) {
      node.instance = world.instances ? find_in(*world.instances, node.binding->instance) : nullptr;
      node.agent = find_in(world.agents, node.binding->instance);
    }
    all.push_back({.node = node, .condition = classify(node, world.now)});
  };
  for (const auto& goal : goals) {
    for (const auto& name : goal.group.static_nodes) add(goal, name, true);
    for (const auto& name : goal.group.dynamic_nodes) add(goal, name, false);
  }
  return all;
}

std::string_view word_for(Condition condition) {
  switch (condition) {
    case off:
    case reusable: return "off";
    case idle: return "idle";
    case busy: return "busy";
    case serving: return "ready";
    case awaiting_slurm:
    case left_down:
    case asleep:
    case wanted: return "waiting";
    case booting:
    case joining: return "booting";
    case unresponsive: return "unresponsive";
    case draining:
    case outdated:
    case unwanted:
    case stopping:
    case stopped: return "departing";
    case latched: return "latched";
    case boot_failed:
    case boot_timed_out:
    case undersized:
    case lost:
    case recovering: return "failed";
    case held: return "held";
    case unknown: return "unknown";
  }
  std::unreachable();
}

}  // namespace neap::fleet
