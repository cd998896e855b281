#include "sim/states.h"

#include <array>

#include "fleet/plan.h"
#include "fleet/summary.h"

namespace neap::sim {
namespace {

using fleet::Condition;
using fleet::Keeping;
using provider::InstanceState;
using slurm::Flag;

constexpr std::array bases{"IDLE", "MIXED", "ALLOCATED", "DOWN", "FUTURE", "UNKNOWN", "ERROR"};
constexpr std::array flags{"+POWERED_DOWN",  "+POWER_UP",       "+POWERING_UP", "+POWER_DOWN",
                           "+POWERING_DOWN", "+NOT_RESPONDING", "+DRAIN",       "+FAIL",
                           "+COMPLETING",    "+INVALID_REG",    "+MAINTENANCE", "+REBOOT_ISSUED"};
// No set of these changes a node's condition.
constexpr std::array neutral_flags{"+RESERVED", "+PLANNED", "+REBOOT_REQUESTED",
                                   "+DYNAMIC_NORM+DYNAMIC_FUTURE+PERFCTRS+BLOCKED"};
// With any of these, it is left alone.
constexpr std::array foreign_flags{"+EXTERNAL", "+NOT_YET_INVENTED"};
constexpr std::array reasons{"bad disk", "neap: a cause", "Kill task failed", "POWER_DOWN_ASAP"};

enum class Machine { none, none_and_static, unlisted, booting, joined, stopped, terminated, released };
enum class Agent { unheard, booting, ready, failed, silent, reclaimed };

const NodeName name("n-1");
const InstanceId instance("i-1");
constexpr Time start(1000h);

template <std::size_t Size>
std::string text_of(const std::array<const char*, Size>& all, std::int64_t chosen) {
  std::string text;
  for (std::size_t i = 0; i < Size; ++i) text += (chosen >> i & 1) != 0 ? all[i] : "";
  return text;
}

const fleet::Agenda& agenda_with(bool is_static) {
  const auto make = [](int statics) {
    const Nodeset nodeset{.name = "c",
                          .static_nodes = {.prefix = "n-", .count = statics},
                          .dynamic_nodes = {.prefix = "n-", .count = 1 - statics}};
    return fleet::agenda_for({.spec = {.scheduling = {.partitions = {{.name = "q", .nodesets = {nodeset}}}}}}, {}, 0,
                             "", "");
  };
  static const std::array both{make(0), make(1)};
  return both.at(is_static ? 1 : 0);
}

fleet::World world_with(const fleet::Agenda& agenda, Machine machine, Agent agent) {
  fleet::World world{.now = start, .slurm = slurm::NodeReports{}, .jobs = std::vector<slurm::Job>{}};
  const InstanceId head("i-0");
  world.ledger.bindings[head_node] = {
      .node = head_node, .instance = head, .joined = true, .machine = agenda.goals[0].machine, .role = Role::head};
  world.agents[head] = {.phase = Phase::ready, .config = agenda.goals[0].config, .layout = agenda.layout};
  world.instances.emplace();
  if (machine == Machine::none || machine == Machine::none_and_static) return world;

  world.ledger.bindings[name] = {.node = name,
                                 .instance = instance,
                                 .since = start - 1min,
                                 .joined = machine != Machine::booting,
                                 .released = machine == Machine::released,
                                 .machine = agenda.goals[1].machine};
  const auto state = machine == Machine::stopped      ? InstanceState::stopped
                     : machine == Machine::terminated ? InstanceState::terminated
                                                      : InstanceState::running;
  if (machine != Machine::unlisted) (*world.instances)[instance] = {.id = instance, .state = state};
  if (agent == Agent::silent) world.silences[instance] = 5min;
  if (agent == Agent::unheard) return world;
  world.agents[instance] = {
      .phase = agent == Agent::booting  ? Phase::booting
               : agent == Agent::failed ? Phase::failed
                                        : Phase::ready,
      .failure = agent == Agent::failed ? std::optional(Error{"boot_failed", "why", "how"}) : std::nullopt,
      .config = agenda.goals[1].config,
      .reclaimed = agent == Agent::reclaimed};
  return world;
}

bool can_run_a_job(const fleet::Node& node) {
  const slurm::NodeState& state = node.slurm->state;
  if (state.is_withheld() || state.has_any({Flag::powering_down, Flag::not_responding})) return false;
  if (state.has(Flag::power_down) && !state.has_jobs()) return false;
  if (node.binding == nullptr) return state.has(Flag::powered_down) && !node.is_static && !state.has(Flag::powering_up);
  return !state.has(Flag::powered_down) && !node.has_ended() && !node.agent_is(Phase::failed) &&
         !state.has(Flag::invalid_reg);
}

std::string_view neglect_of(fleet::World& world, const fleet::Agenda& agenda) {
  const auto nodes = fleet::assess(world, agenda);
  const auto& [node, condition] = nodes.at(1);
  const slurm::NodeState& state = node.slurm->state;
  const fleet::Plan plan = fleet::plan(world, nodes);
  const bool acts = !plan.changes.empty() || !plan.terminations.empty() || !plan.launches.empty();
  const Status status = fleet::summarise(world, nodes, {}, std::nullopt);
  if (status.capacity.usable == 0 && status.findings.empty()) return "it is unusable, and no finding says so";
  switch (keeping_of(condition)) {
    case Keeping::at_rest: return can_run_a_job(node) && !acts ? "" : "it is at rest, and cannot run a job";
    case Keeping::remedied: {
      // A reclaimed node waits for its jobs to save their work, which the provider's notice bounds.
      const bool waits =
          condition == Condition::reclaimed && (state.has(Flag::completing) || state.base() == slurm::Base::down);
      return acts || waits ? "" : "its remedy does nothing";
    }
    case Keeping::passing: {
      if (acts) return "it is passing, and is disturbed";
      if (state.has_jobs() && is_one_of(condition, {Condition::draining, Condition::unresponsive})) return "";
      fleet::Node later = node;
      const fleet::Spell spell{.condition = condition, .since = start};
      later.spell = &spell;
      later.now += 24h;
      // A boot that is overdue is no reason to end a job that runs.
      const Condition end = classify(later);
      return is_failing(end) || (condition == Condition::booting && end == Condition::busy)
                 ? ""
                 : "it is passing, and has no deadline";
    }
    case Keeping::operators:
    case Keeping::unknown:
      return !acts && status.capacity.usable == 0 ? "" : "it is not neap's, and is not left alone and reported";
  }
  std::unreachable();
}

}  // namespace

std::int64_t state_count() { return std::ssize(bases) << flags.size(); }

std::string ownerless_in_state(std::int64_t number) {
  const std::string text = bases.at(number >> flags.size()) + text_of(flags, number);
  const slurm::NodeState state(text);
  std::vector<slurm::NodeReport> neutral;
  for (std::int64_t chosen = 1; chosen < 1 << neutral_flags.size(); ++chosen)
    neutral.push_back({slurm::NodeState(text + text_of(neutral_flags, chosen))});
  std::vector<slurm::NodeReport> foreign;
  for (std::int64_t chosen = 1; chosen < 1 << foreign_flags.size(); ++chosen)
    foreign.push_back({slurm::NodeState(text + text_of(foreign_flags, chosen))});

  for (int number_of_case = 0; number_of_case < 8 * 6; ++number_of_case) {
    const auto machine = static_cast<Machine>(number_of_case / 6);
    const auto agent = static_cast<Agent>(number_of_case % 6);
    if (machine <= Machine::none_and_static && agent != Agent::unheard) continue;
    const fleet::Agenda& agenda = agenda_with(machine == Machine::none_and_static);
    fleet::World world = world_with(agenda, machine, agent);
    for (const char* reason : std::span(reasons).first(state.is_withheld() ? reasons.size() : 1)) {
      (*world.slurm)[name] = {state, state.is_withheld() ? reason : ""};
      std::string_view neglect = neglect_of(world, agenda);
      auto [assessed, condition] = fleet::assess(world, agenda).at(1);
      auto with = [&, node = assessed](slurm::NodeReport& report) mutable {
        report.reason = world.slurm->find(name)->second.reason;
        node.slurm = &report;
        return classify(node);
      };
      for (auto& report : neutral) {
        if (with(report) != condition) neglect = "a flag that should not matter does";
      }
      for (auto& report : foreign) {
        if (machine != Machine::released && !is_one_of(with(report), {Condition::held, Condition::unknown}))
          neglect = "a foreign flag is not respected";
      }
      if (!neglect.empty())
        return fmt::format("{} for '{}', with machine {} and agent {}, is {}: {}", text, reason,
                           static_cast<int>(machine), static_cast<int>(agent), word_for(condition), neglect);
    }
  }
  return {};
}

}  // namespace neap::sim
