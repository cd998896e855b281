#include "replay/controller.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/text.h"
#include "fleet/launches.h"
#include "fleet/spares.h"

namespace neap::replay {
namespace {

using provider::InstanceState;

const InstanceId head_instance{"head"};

// The planner knows a node by its number.
NodeName name_of(int node) { return NodeName(std::to_string(node)); }
int number_of(const NodeName& name) { return static_cast<int>(parse_integer(name.text()).value()); }

}  // namespace

Controller::Controller(const Scenario& scenario, const Estate& estate, Slurmctld& slurmctld, Calendar& calendar,
                       Meter& meter)
    : scenario_(scenario),
      estate_(estate),
      slurmctld_(slurmctld),
      calendar_(calendar),
      meter_(meter),
      machines_(estate.pool_of.size()),
      changed_(estate.pool_of.size()) {
  Desired desired{.spec = scenario.spec};
  desired.spec.login_pools.clear();
  agenda_ = fleet::agenda_for(desired, desired.spec.scheduling, 0, "", "");
  for (const Pool& pool : estate.pools) {
    goals_.push_back(&*std::ranges::find(agenda_.goals, pool.group, [](const auto& goal) { return goal.group.name; }));
    goals_.back()->group.static_nodes.clear();
    goals_.back()->group.dynamic_nodes.clear();
  }
  const fleet::Goal& head = agenda_.goals.front();
  world_.ledger.bindings[head_node] = {
      .node = head_node, .instance = head_instance, .joined = true, .machine = head.machine, .role = Role::head};
  world_.agents[head_instance] = {.phase = Phase::ready, .config = head.config, .layout = agenda_.layout};
  world_.budget.reserves = fleet::reserves_of(scenario.spec);
  std::iota(changed_.begin(), changed_.end(), 0);
}

void Controller::keep(const Appointment& appointment) {
  const int node = appointment.subject;
  if (appointment.what == Happening::instance_gone) {
    machines_[node].state = InstanceState::terminated;
    changed_.push_back(node);
  }
  if (appointment.what == Happening::spare_idled && is_overdue(node, appointment.at)) changed_.push_back(node);
  if (appointment.what == Happening::node_booted) {
    meter_.set(node, Use::idle);
    slurmctld_.register_node(node);
  }
}

// The planner wants more than the idle time to have passed.
std::optional<Time> Controller::end_of_idling(int node) const {
  const Pool& pool = estate_.pool_with(node);
  const SlurmNode& state = slurmctld_.nodes()[node];
  if (pool.spare_nodes == 0 || pool.is_static || state.power != Power::up || state.jobs > 0) return std::nullopt;
  const auto& idle_time = world_.budget.reserves.at(pool.group).idle_time;
  return idle_time ? std::optional(state.idle_since + *idle_time + 1ms) : std::nullopt;
}

bool Controller::is_overdue(int node, Time now) const { return end_of_idling(node).value_or(Time::max()) <= now; }

// Enough nodes for the planner to count their queue's spares: all that are overdue, and the first few of each other
// kind. More of those would change nothing.
void Controller::add_stock(std::vector<int>& nodes) {
  std::set<int> queues;
  for (const int node : nodes) {
    if (estate_.pool_with(node).spare_nodes == 0) continue;
    queues.insert(estate_.pool_with(node).queue);
    const auto end = end_of_idling(node);
    if (end && *end <= world_.now) overdue_.insert(node);
    if (end && *end > world_.now && std::exchange(machines_[node].looked_at_again, *end) != *end)
      calendar_.push({*end, Happening::spare_idled, node});
  }
  if (queues.empty()) return;
  // These have only gained or lost a job.
  std::erase_if(
      nodes, [&](int node) { return slurmctld_.nodes()[node].power == Power::up && machines_[node].binding->joined; });
  std::erase_if(overdue_, [&](int node) { return !is_overdue(node, world_.now); });
  std::ranges::copy_if(overdue_, std::back_inserter(nodes),
                       [&](int node) { return queues.contains(estate_.pool_with(node).queue); });
  for (const int queue : queues) {
    for (const int pool : estate_.queues[queue].pools) {
      const int spares = estate_.pools[pool].spare_nodes;
      slurmctld_.nodes().add_empty(pool, Power::up, spares + static_cast<int>(overdue_.size()), nodes);
      slurmctld_.nodes().add_empty(pool, Power::starting, spares, nodes);
      slurmctld_.nodes().add_empty(pool, Power::off, spares, nodes);
    }
  }
}

void Controller::plan(Time now) {
  world_.now = now;
  for (slurmctld_.take_changed(changed_); !changed_.empty(); slurmctld_.take_changed(changed_)) {
    std::vector<int> nodes = std::exchange(changed_, {});
    add_stock(nodes);
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    if (!nodes.empty()) pass(nodes);
  }
}

void Controller::observe(int node) {
  const NodeName name = name_of(node);
  fleet::Goal& goal = *goals_[estate_.pool_of[node]];
  (estate_.pool_with(node).is_static ? goal.group.static_nodes : goal.group.dynamic_nodes).push_back(name);
  (*world_.slurm)[name] = slurmctld_.report_on(node);
  const Machine& machine = machines_[node];
  if (!machine.binding) return;
  const InstanceId& id = machine.binding->instance;
  world_.ledger.bindings.emplace(name, *machine.binding);
  world_.instances->emplace(id, provider::Instance{.id = id, .group = goal.group.name, .state = machine.state});
  if (machine.state != InstanceState::running) return;
  AgentState& agent = world_.agents[id];
  agent.phase = meter_.use_of(node) == Use::booting ? Phase::booting : Phase::ready;
  agent.config = goal.config;
  if (end_of_idling(node))
    world_.spells[name] = {.condition = fleet::Condition::idle, .since = slurmctld_.nodes()[node].idle_since};
}

std::vector<slurm::Job> Controller::jobs_that_wait_for(std::span<const int> nodes) const {
  std::map<int, std::vector<NodeName>> by_task;
  for (const int node : nodes) {
    for (const int task : slurmctld_.nodes()[node].waiting) by_task[task].push_back(name_of(node));
  }
  std::vector<slurm::Job> jobs;
  jobs.reserve(by_task.size());
  for (auto& [task, names] : by_task)
    jobs.push_back({.id = slurm::JobId(std::to_string(task)), .state = "CONFIGURING", .nodes = std::move(names)});
  return jobs;
}

void Controller::pass(std::span<const int> nodes) {
  world_.slurm.emplace();
  world_.instances.emplace();
  world_.jobs.reset();
  world_.spells.clear();
  for (const int node : nodes) observe(node);
  const auto assessed = fleet::assess(world_, agenda_);
  if (fleet::needs_jobs(world_, assessed)) world_.jobs = jobs_that_wait_for(nodes);
  const fleet::Plan plan = fleet::plan(world_, assessed);
  act(plan);
  for (const auto& each : plan.launches) launch(each, assessed);

  std::erase_if(world_.ledger.bindings, [](const auto& each) { return each.second.role != Role::head; });
  std::erase_if(world_.agents, [](const auto& each) { return each.first != head_instance; });
  for (const int node : nodes) {
    Group& group = goals_[estate_.pool_of[node]]->group;
    group.static_nodes.clear();
    group.dynamic_nodes.clear();
  }
}

void Controller::launch(const fleet::Launch& launch, std::span<const fleet::Assessed> nodes) {
  const fleet::Goal& goal = *goals_[estate_.pool_of[number_of(launch.nodes.front())]];
  provider::LaunchOutcome outcome;
  while (outcome.launched.size() < launch.nodes.size()) outcome.launched.emplace_back(std::to_string(++instances_));
  act(fleet::settle(launch, {.group = launch.group, .machine = goal.machine}, outcome, world_, nodes));
}

void Controller::keep_binding(const fleet::Binding& binding) {
  const int node = number_of(binding.node);
  Machine& machine = machines_[node];
  if (!machine.binding) {
    machine.state = InstanceState::running;
    meter_.set(node, Use::booting);
    calendar_.push({world_.now + scenario_.boot_time, Happening::node_booted, node});
  } else if (binding.released && machine.state == InstanceState::running) {
    machine.state = InstanceState::terminating;

    meter_.set(node, Use::none);
    calendar_.push({world_.now + scenario_.stop_time, Happening::instance_gone, node});
  }
  machine.binding = binding;
}

void Controller::act(const fleet::Plan& plan) {
  for (const auto& binding : plan.records.bindings) keep_binding(binding);
  for (const auto& name : plan.records.unbound) machines_[changed_.emplace_back(number_of(name))].binding.reset();
  for (const auto& [change, names] : plan.changes) {
    for (const auto& name : names) slurmctld_.change(number_of(name), change.transition);
  }
}

}  // namespace neap::replay
