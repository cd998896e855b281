#include "fleet/classify.h"

#include "fleet/caps.h"
#include "fleet/setback.h"

namespace neap::fleet {
namespace {

using enum Condition;
using slurm::Author;
using slurm::Base;
using slurm::Flag;

constexpr Duration longest_registration = 90s;
constexpr Duration longest_wait_for_slurm = 10min;

bool boot_is_overdue(const Node& node) {
  return !node.binding->joined && node.now - node.binding->since > node.goal->node_config.boot_timeout;
}

// For nodes that Slurm does not know.
Condition classify_boot(const Node& node) {
  if (node.agent_is(Phase::failed)) return boot_failed;
  if (node.agent_is(Phase::ready) || (node.agent == nullptr && node.binding->joined)) return serving;
  return boot_is_overdue(node) ? boot_timed_out : booting;
}

Condition classify_outside_slurm(const Node& node) {
  const Binding* binding = node.binding;
  if (binding == nullptr) return bar_on(node) ? barred : wanted;
  const bool is_to_go = node.needs_a_new_instance() || node.has_missed_an_update() || node.ailment() != nullptr;
  if (is_to_go && (node.has_ended() || !binding->joined || binding->group != launched_as(binding->group)))
    return unwanted;
  if (node.has_ended()) return lost;
  const bool is_hung = binding->joined && node.silence > hung_silence;
  const bool was_dismissed = binding->leaves != Time();
  if (!is_to_go) return is_hung ? hung : was_dismissed ? reprieved : classify_boot(node);
  if (!was_dismissed) return outdated;
  const bool is_vacant = node.agent != nullptr && node.agent->vacant;
  return is_vacant || is_hung || node.now >= binding->leaves ? unwanted : lingering;
}

Condition classify_unbound(const Node& node, const slurm::NodeState& state) {
  if (node.is_an_operators())
    return state.has_jobs() && state.base() != Base::down && !state.has(Flag::powered_down) ? lost : held;
  const bool is_ours = node.is_withheld_by(Author::neap) || node.is_withheld_by(Author::slurm);
  if (state.has(Flag::powering_down)) {
    // It could get a job just before slurmctld takes its new definition.
    if (node.is_holdover && !node.slurm_is_current) return awaiting_slurm;
    // On a withheld node `resume` ends the wait too, and leaves a latch that the next pass cures.
    return !state.has_jobs() && (is_ours || !state.is_withheld()) ? reusable : awaiting_slurm;
  }
  const bool is_up = !state.has_any({Flag::powered_down, Flag::powering_up, Flag::power_up});
  if (is_up && state.has_jobs() && !state.has(Flag::power_down)) return lost;
  if (state.has(Flag::power_down) && !state.has(Flag::powering_up))
    return state.has_jobs() && bar_on(node) ? barred : awaiting_slurm;
  if (bar_on(node)) return barred;
  if (state.is_withheld()) return left_down;
  if (state.has(Flag::powering_up)) return wanted;
  if (is_up) return lost;
  if (state.is_latched()) return latched;
  if (state.has(Flag::power_up) || state.has_jobs()) return awaiting_slurm;
  if (!node.is_static) return off;
  return state.has(Flag::maintenance) ? held : asleep;
}

Condition classify_starting(const Node& node, const slurm::NodeState& state) {
  if (node.is_an_operators()) return held;
  // Slurm went through a whole stop and start unseen, and will take only a machine that boots now.
  if (node.binding->joined || state.is_withheld()) return unwanted;
  // Its job waits for the next instance, unless that will be of another size.
  if (node.needs_a_new_instance()) return node.is_holdover ? evicted : unwanted;
  if (boot_is_overdue(node)) return boot_timed_out;
  return node.agent_is(Phase::ready) ? joining : booting;
}

Condition classify_running(const Node& node, const slurm::NodeState& state) {
  const bool is_unwell = node.silence > suspect_silence || node.ailment() != nullptr;
  if (state.has(Flag::reboot_issued)) return rebooting;
  if (node.silence > hung_silence && state.has(Flag::not_responding) && (state.has_jobs() || !node.is_an_operators()))
    return hung;
  const bool is_outdated = node.needs_a_new_instance() || node.has_missed_an_update() || node.closure != nullptr;
  // An agent that is too old to take updates is no reason to end a job.
  if (node.needs_a_new_instance() && !node.binding->machine.empty() &&
      node.agenda->update_strategy == UpdateStrategy::terminate && !node.is_an_operators())
    return evicted;
  if (node.is_an_operators()) return node.goal->purpose == Purpose::removed && !state.has_jobs() ? unwanted : held;

  const bool is_faulty = node.is_withheld_by(Author::slurm) || state.has(Flag::invalid_reg) || node.defect() != nullptr;
  const bool is_to_go = is_outdated || is_unwell || is_faulty;
  if (is_to_go && !state.is_withheld()) return outdated;
  if (state.has(Flag::completing) && state.base() != Base::allocated && state.base() != Base::mixed) return completing;
  if (is_to_go && state.has_jobs()) return draining;
  if (is_to_go) return is_outdated ? unwanted : is_unwell ? hung : faulted;
  if (node.is_withheld_by(Author::neap)) return state.base() == Base::down ? unwanted : reprieved;
  if (state.is_withheld()) return state.has_jobs() ? draining : awaiting_slurm;
  // PowerDownOnIdle sets this as the node gets a job.
  if (state.has(Flag::power_down) && !state.has_jobs()) return awaiting_slurm;
  if (state.has(Flag::not_responding) || state.base() == Base::unheard) return unresponsive;
  // slurmd may register before the agent has done with it.
  if (!node.binding->joined && node.agent_is(Phase::booting))
    return !boot_is_overdue(node) ? booting : state.has_jobs() ? busy : boot_timed_out;
  return state.has_jobs() ? busy : idle;
}

Condition classify_bound(const Node& node, const slurm::NodeState& state) {
  const bool starting = state.has(Flag::powering_up) && !state.has(Flag::reboot_issued);
  if (!starting && state.has_any({Flag::powering_down, Flag::powered_down}))
    return !node.binding->joined && node.is_withheld_by(Author::slurm) ? boot_timed_out : unwanted;
  if (node.agent_is(Phase::failed)) return boot_failed;
  if (node.has_ended()) return lost;
  if (node.agent != nullptr && node.agent->reclaimed) return reclaimed;
  if (node.agenda->stopped) return evicted;
  return starting ? classify_starting(node, state) : classify_running(node, state);
}

Condition classify_ignoring_deadlines(const Node& node) {
  const Binding* binding = node.binding;
  if (node.role() == Role::head) return binding == nullptr ? unknown : classify_boot(node);
  if (binding != nullptr && binding->released) {
    const bool is_gone = node.instance != nullptr && node.instance->state == provider::InstanceState::terminated;
    return is_gone ? stopped : stopping;
  }
  if (binding != nullptr && binding->kept_until != Time()) {
    const bool is_over =
        node.now >= binding->kept_until || node.setback == nullptr || node.has_ended() || node.agenda->stopped;
    return is_over ? unwanted : kept;
  }
  if (!node.belongs_in_slurm()) return classify_outside_slurm(node);
  if (!node.slurm_is_read) return unknown;
  if (node.slurm == nullptr) {
    if (node.goal->purpose == Purpose::removed) return binding == nullptr ? off : unwanted;
    return node.slurm_is_current ? unknown : awaiting_slurm;
  }
  const slurm::NodeState& state = node.slurm->state;
  if (!state.is_understood()) return unknown;
  if (state.base() == Base::future || state.has(Flag::external)) return held;
  return binding == nullptr ? classify_unbound(node, state) : classify_bound(node, state);
}

const Goal& removed_goal(Role role) {
  static const Goal compute{.group = {.role = Role::compute}, .purpose = Purpose::removed};
  static const Goal login{.group = {.role = Role::login}, .purpose = Purpose::removed};
  return role == Role::login ? login : compute;
}

Node look_up(const World& world, Node node) {
  const Ledger& ledger = world.ledger;
  if (world.slurm && node.belongs_in_slurm()) node.slurm = find_in(*world.slurm, node.name);
  node.spell = find_in(world.spells, node.name);
  node.setback = find_in(ledger.setbacks, node.name);
  if (node.setback != nullptr && node.setback->config != node.goal->attempt) node.setback = nullptr;
  node.closure = find_in(world.closures, node.goal->group.name);
  node.binding = find_in(ledger.bindings, node.name);
  if (node.binding == nullptr) return node;
  const InstanceId& id = node.binding->instance;
  if (world.instances) node.instance = find_in(*world.instances, id);
  node.agent = find_in(world.agents, id);
  if (const Duration* silence = find_in(world.silences, id)) node.silence = *silence;
  return node;
}

}  // namespace

std::optional<Duration> deadline_of(Condition condition, const Node& node) {
  const Duration boot_timeout = node.goal->node_config.boot_timeout;
  if (condition == joining) return longest_registration;
  if (condition == awaiting_slurm && node.slurm != nullptr) return longest_wait_for_slurm;
  // An epilog may take as long as a boot.
  if (condition == completing || condition == rebooting) return std::max(longest_wait_for_slurm, boot_timeout);
  // With jobs, and an agent that speaks, only Slurm's own SlurmdTimeout gives it up.
  if (condition == unresponsive && !node.slurm->state.has_jobs()) return longest_wait_for_slurm;
  return std::nullopt;
}

Condition classify(const Node& node) {
  const Condition condition = classify_ignoring_deadlines(node);
  if (node.spell == nullptr || node.spell->condition != condition) return condition;
  const auto deadline = deadline_of(condition, node);
  if (!deadline || node.now - node.spell->since <= *deadline) return condition;
  return condition == joining ? boot_timed_out : stuck;
}

std::vector<Assessed> assess(const World& world, const Agenda& agenda) {
  const AgentState* head = head_agent(world);
  const Node common{.agenda = &agenda,
                    .now = world.now,
                    .slurm_is_read = world.slurm.has_value(),
                    .slurm_is_current = head != nullptr && head->layout == agenda.layout && !world.layout_is_unserved};
  std::set<NodeName> holdovers = common.slurm_is_current ? std::set<NodeName>{} : world.ledger.layout.freed;
  for (const auto& each : world.ledger.layout.holdovers) holdovers.insert(each.nodes.begin(), each.nodes.end());
  std::set<NodeName> removed = holdovers;
  for (const auto& [name, binding] : world.ledger.bindings) removed.insert(name);

  std::vector<Assessed> all;
  all.reserve(world.slurm ? world.slurm->size() + world.ledger.bindings.size() : 0);
  const auto add = [&](const Goal& goal, const NodeName& name, bool is_static, const Outage* outage) {
    Node node = common;
    node.name = name;
    node.goal = &goal;
    node.is_static = is_static;
    node.is_holdover = holdovers.contains(name);
    node.outage = outage != nullptr && outage->attempt == goal.attempt ? outage : nullptr;
    Assessed& assessed = all.emplace_back(Assessed{.node = look_up(world, std::move(node))});
    assessed.condition = classify(assessed.node);
  };
  for (const auto& goal : agenda.goals) {
    // A canary's work is done with the verdict.
    if (goal.purpose == Purpose::canary && world.ledger.verdict.trial == agenda.trial->id) continue;
    const Outage* outage = find_in(world.ledger.outages, goal.group.name);
    for (const auto* names : {&goal.group.static_nodes, &goal.group.dynamic_nodes}) {
      for (const auto& name : *names) {
        add(goal, name, names == &goal.group.static_nodes, outage);
        removed.erase(name);
      }
    }
  }
  for (const auto& name : removed) {
    const Binding* binding = find_in(world.ledger.bindings, name);
    add(removed_goal(binding != nullptr ? binding->role : Role::compute), name, false, nullptr);
  }
  for (const auto& [each, cause] : beyond_the_allowance(world, all)) {
    each->node.cap = cause;
    each->condition = classify(each->node);
  }
  return all;
}

std::map<NodeName, Spell> spells_after(std::span<const Assessed> nodes, const Budget& budget) {
  std::map<NodeName, Spell> spells;
  for (const auto& [node, condition] : nodes) {
    const bool is_stale = node.is_stale();
    const bool is_timed = keeping_of(condition) == Keeping::passing || condition == stopping ||
                          (condition == idle && budget.reserves.contains(node.goal->group.name));
    if (!is_stale && !is_timed) continue;
    Spell spell = node.spell != nullptr ? *node.spell : Spell{};
    if (spell.condition != condition) spell.since = node.now;
    spell.condition = condition;
    spell.stale_since = !is_stale ? Time() : spell.stale_since == Time() ? node.now : spell.stale_since;
    spells.emplace(node.name, spell);
  }
  return spells;
}

const AgentState* head_agent(const World& world) {
  const Binding* head = find_in(world.ledger.bindings, head_node);
  return head == nullptr ? nullptr : find_in(world.agents, head->instance);
}

bool head_is_ready(const World& world) {
  if (const AgentState* agent = head_agent(world)) return agent->phase == Phase::ready;
  const Binding* head = find_in(world.ledger.bindings, head_node);
  return head != nullptr && head->joined;
}

}  // namespace neap::fleet
