#include "sim/histories.h"

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "fleet/impact.h"
#include "sim/cluster_model.h"
#include "sim/specs.h"

namespace neap::sim {
namespace {

constexpr std::string_view operators_reason = "bad disk";

constexpr std::array flags{&ModelNode::down,          &ModelNode::drain,         &ModelNode::powered_down,
                           &ModelNode::power_up,      &ModelNode::powering_up,   &ModelNode::power_down,
                           &ModelNode::powering_down, &ModelNode::not_responding};

int size_of(const Spec& spec, const std::string& name) {
  int size = 0;
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets)
      size += partition.name == name ? nodeset.static_nodes.count + nodeset.dynamic_nodes.count : 0;
  }
  return size;
}

// Not while an update is on its way to Slurm: a job for a queue that goes in that very second is not protected.
void submit_a_job(ClusterModel& cluster, Duration length) {
  const Spec& spec = cluster.desired.spec;
  const std::string& partition = cluster.dice.one_of(spec.scheduling.partitions).name;
  if (std::ranges::count(cluster.slurm_configuration().partitions, partition, &Partition::name) == 0) return;
  const int nodes = cluster.dice.between(1, std::min(3, size_of(spec, partition)));
  cluster.note(fmt::format("job {} wants {} of {}", cluster.slurm.submit(partition, nodes, length), nodes, partition));
}

void strike_an_instance(ClusterModel& cluster) {
  ModelInstance& instance = cluster.dice.one_of(cluster.cloud.instances).second;
  if (instance.node == head_node || !instance.is_healthy()) return;
  const auto strikes = [&](Mishap mishap, std::string_view what) {
    const bool does = cluster.mishaps.strikes(mishap, 15);
    if (does) cluster.note(fmt::format("{} of {} {}", instance.listed.id, instance.node, what));
    return does;
  };
  if (strikes(Mishap::death, "dies")) {
    instance.ends = cluster.time();
  } else if (strikes(Mishap::hang, "hangs")) {
    instance.is_hung = true;
  } else if (instance.runs_slurmd && strikes(Mishap::stuck_cleanup, "cannot clean up")) {
    instance.cannot_clean_up = true;
  } else if (strikes(Mishap::reclaim, "is reclaimed")) {
    instance.agent.reclaimed = instance.runs_slurmd && cluster.dice.one_in(2);
    instance.listed.reclaimed = !instance.agent.reclaimed;
    instance.ends = cluster.time() + (instance.agent.reclaimed ? 2min : 0min);
  }
}

void strike_a_node(ClusterModel& cluster) {
  if (cluster.slurm.nodes.empty()) return;
  auto& [name, node] = cluster.dice.one_of(cluster.slurm.nodes);
  if (node.powered_down && node.job == 0 && !node.down && !node.drain && cluster.mishaps.strikes(Mishap::latch, 10)) {
    cluster.note(fmt::format("{} is latched", name));
    if (cluster.dice.one_in(2)) return cluster.slurm.set_not_responding(name);
    cluster.slurm.change(name, slurm::Transition::down, operators_reason, cluster.time());
    cluster.slurm.change(name, slurm::Transition::resume, "", cluster.time());
  } else if (!node.down && !node.drain && cluster.mishaps.strikes(Mishap::operators_drain, 30)) {
    cluster.note(fmt::format("an operator drains {}", name));
    cluster.slurm.change(name, slurm::Transition::drain, operators_reason, cluster.time());
  }
}

// As `up` does it: a trial, and then the new spec if that passes.
void advance_update(ClusterModel& cluster) {
  Desired& desired = cluster.desired;
  if (desired.trial.empty() || cluster.status.verdict.trial != desired.trial) return;
  if (!cluster.status.verdict.failure) {
    desired.spec = *desired.other;
    ++desired.revision;
  }
  desired.trial.clear();
  desired.other.reset();
}

void begin_update(ClusterModel& cluster, Spec next) {
  cluster.note("an update begins");
  cluster.desired.other = std::move(next);
  cluster.desired.trial = format_time(cluster.time());
}

void live_through_faults(ClusterModel& cluster) {
  Dice& dice = cluster.dice;
  const int rarity = dice.between(2, 5);
  for (int kind = 0; kind < mishap_count; ++kind) {
    if (dice.one_in(rarity)) cluster.mishaps.kinds.insert(static_cast<Mishap>(kind));
  }
  const bool has_updates = dice.one_in(4);
  const bool has_stops = dice.one_in(10);
  for (int steps = dice.between(20, 100); steps > 0 && cluster.violation.empty(); --steps) {
    if (dice.one_in(8) && cluster.status.applied && cluster.desired.trial.empty())
      submit_a_job(cluster, dice.seconds(5, 90));
    strike_an_instance(cluster);
    strike_a_node(cluster);
    if (cluster.mishaps.strikes(Mishap::stray_instance, 40)) cluster.cloud.start(GroupName("p/a"), cluster.time());
    if (cluster.mishaps.strikes(Mishap::full_disk, 50)) cluster.disk_full_until = cluster.time() + dice.seconds(5, 60);
    if (has_updates && cluster.desired.trial.empty() && dice.one_in(25))
      begin_update(cluster, changed_spec(cluster.desired.spec, dice));
    if (has_stops && dice.one_in(20)) {
      cluster.desired.stopped = !cluster.desired.stopped;
      if (!cluster.desired.stopped) ++cluster.desired.starts;
    }
    advance_update(cluster);
    cluster.step();
  }
  cluster.mishaps.kinds.clear();
  cluster.disk_full_until = {};
  if (std::exchange(cluster.desired.stopped, false)) ++cluster.desired.starts;
  cluster.note("the faults stop");
}

// What people do in the end: release their drains, and cancel jobs that can never run.
void tidy_up(ClusterModel& cluster) {
  advance_update(cluster);
  for (auto& [name, node] : cluster.slurm.nodes) {
    if ((node.drain || node.down) && node.reason == operators_reason)
      cluster.slurm.change(name, slurm::Transition::resume, "", cluster.time());
  }
  for (auto& [id, job] : cluster.slurm.jobs) {
    if (job.state == ModelJob::State::pending && job.node_count > size_of(cluster.desired.spec, job.partition))
      cluster.slurm.cancel(id);
  }
}

// By the models alone, whatever the controller says. Gives what is missing.
std::string missing_capacity(ClusterModel& cluster) {
  const Spec& spec = cluster.desired.spec;
  if (!cluster.desired.trial.empty()) return "the trial has no verdict";
  for (const auto& [name, node] : cluster.slurm.nodes) {
    const ModelInstance* instance = cluster.instance_of(name);
    const bool works = instance != nullptr && instance->is_healthy() && instance->has_registered && node.is_up();
    const bool is_withheld =
        node.down || node.drain || node.shunned || node.completing != 0 || node.power_down || node.powering_down;
    const bool is_asleep = node.powered_down && !node.not_responding && !node.is_static;
    if (is_withheld || (!works && !is_asleep)) return fmt::format("{} is {}", name, node.state());
  }
  if (cluster.slurm_configuration() != without_machines(spec.scheduling)) return "Slurm has an old configuration";
  for (const auto& group : groups_of(spec)) {
    for (const auto& name : group.static_nodes) {
      const ModelInstance* instance = cluster.instance_of(name);
      if (instance == nullptr || !instance->is_healthy() || instance->agent.phase != Phase::ready)
        return fmt::format("{} does not serve", name);
    }
  }
  return cluster.status.capacity.usable == cluster.status.capacity.configured ? ""
                                                                              : "the status counts a node as unusable";
}

bool has_only_static_instances(ClusterModel& cluster) {
  std::size_t needed = 0;
  for (const auto& group : groups_of(cluster.desired.spec)) needed += group.static_nodes.size();
  return cluster.cloud.instances.size() == needed && cluster.ledger().bindings.size() == needed;
}

// Gives the time since the last fault, which is now unless a clean-up begins to hang later. Each instance can do so
// once.
std::optional<Duration> await_capacity(ClusterModel& cluster) {
  const Time calm = cluster.time();
  const Duration bound = cluster.desired.spec.scheduling.boot_timeout + recovery_bound;
  const auto waited = [&] { return cluster.time() - std::max(calm, cluster.last_stuck()); };
  for (; cluster.violation.empty() && waited() < bound; cluster.step()) {
    tidy_up(cluster);
    if (missing_capacity(cluster).empty()) return waited();
  }
  cluster.violate("capacity did not return: " + missing_capacity(cluster));
  return std::nullopt;
}

std::map<NodeName, std::string> static_machines(ClusterModel& cluster) {
  std::map<NodeName, std::string> machines;
  for (const auto& group : groups_of(cluster.desired.spec)) {
    for (const auto& name : group.static_nodes) {
      const ModelInstance* instance = cluster.instance_of(name);
      machines[name] = fmt::format("{} {}", instance->listed.group, cluster.ledger().bindings.at(name).machine);
    }
  }
  return machines;
}

void compare_with_a_new_cluster(ClusterModel& updated, std::uint64_t seed) {
  ClusterModel fresh(seed, PlantedBug::none);
  fresh.create(updated.desired.spec);
  if (!await_capacity(fresh)) return updated.violate("a new cluster: " + fresh.violation);
  if (static_machines(fresh) != static_machines(updated) || fresh.ledger().layout != updated.ledger().layout ||
      fresh.status.nodesets != updated.status.nodesets)
    updated.violate("the updated cluster differs from a new one");
}

}  // namespace

Ending history_of_faults(std::uint64_t seed, PlantedBug bug, const Trace& trace) {
  ClusterModel cluster(seed, bug, trace);
  cluster.create(random_spec(cluster.dice));
  live_through_faults(cluster);
  const auto recovery = await_capacity(cluster);
  if (!recovery) return {cluster.violation};
  const auto has_run_all = [&] {
    tidy_up(cluster);
    return cluster.slurm.jobs.empty();
  };
  if (!cluster.run_until(has_run_all, 1h)) cluster.violate("a job never ran");
  if (!cluster.run_until([&] { return has_only_static_instances(cluster); }, 20min))
    cluster.violate("an instance has leaked");
  return {cluster.violation, *recovery};
}

std::int64_t start_count() { return (std::int64_t{3} * 3 * 2) << flags.size(); }

Ending history_from_a_state(std::int64_t number, const Trace& trace) {
  const std::int64_t rest = number >> flags.size();
  const bool has_an_instance = rest % 2 == 0;
  ClusterModel cluster(number, PlantedBug::none, trace);
  const Nodeset nodeset{.name = "a",
                        .static_nodes = {.prefix = "p-st-a-", .count = rest / 2 % 3 == 0 ? 1 : 0},
                        .dynamic_nodes = {.prefix = "p-dy-a-", .count = rest / 2 % 3 == 0 ? 0 : 1}};
  cluster.create(
      {.scheduling = {.partitions = {{.name = "p", .nodesets = {nodeset}}}, .idle_time = 1min, .boot_timeout = 3min}});
  await_capacity(cluster);
  const int job = cluster.slurm.submit("p", 1, 20s);
  cluster.run_until([&] { return cluster.slurm.jobs.at(job).state == ModelJob::State::running; }, 5min);
  if (rest / 2 % 3 != 2) cluster.run_until([&] { return cluster.slurm.jobs.empty(); }, 5min);

  auto& [name, node] = *cluster.slurm.nodes.begin();
  for (std::size_t i = 0; i < flags.size(); ++i) node.*flags.at(i) = (number >> i & 1) != 0;
  node.reason = std::array{"neap: a cause", "Kill task failed", "POWER_DOWN_ASAP"}.at(rest / 6);
  if (node.down) cluster.slurm.change(name, slurm::Transition::down, "", cluster.time());
  if (!has_an_instance) cluster.instance_of(name)->ends = cluster.time();
  cluster.note(fmt::format("{} is {}", name, node.state()));
  cluster.forgives_harm = true;
  cluster.step();
  await_capacity(cluster);
  if (!cluster.run_until([&] { return cluster.slurm.jobs.empty() && has_only_static_instances(cluster); }, 1h))
    cluster.violate("it never came to rest");
  return {cluster.violation};
}

Ending history_of_an_update(std::uint64_t seed, const Trace& trace) {
  ClusterModel cluster(seed, PlantedBug::none, trace);
  Spec before = random_spec(cluster.dice);
  before.scheduling.idle_time.reset();  // so that only the update ends instances
  cluster.create(before);
  await_capacity(cluster);
  for (int jobs = cluster.dice.between(0, 4); jobs > 0; --jobs) submit_a_job(cluster, cluster.dice.seconds(100, 300));
  cluster.run_until([] { return false; }, 50s);

  const Spec next = changed_spec(before, cluster.dice);
  std::set<NodeName> named;
  for (const auto& change :
       fleet::impact_of(before, next, cluster.status.nodes, cluster.slurm.job_reports(cluster.time())).changes) {
    if (change.kind == "node") named.emplace(change.name);
  }
  const auto earlier = cluster.status.nodes;
  std::set<int> running;
  for (const auto& [id, job] : cluster.slurm.jobs) {
    if (job.state == ModelJob::State::running) running.insert(id);
  }
  if (cluster.dice.one_in(2)) cluster.mishaps.kinds = {Mishap::controller_crash};
  begin_update(cluster, next);
  const auto is_done = [&] {
    tidy_up(cluster);
    for (const auto& [id, job] : cluster.slurm.jobs) {
      if (running.contains(id) && job.restarts > 0) cluster.violate(fmt::format("the update restarted job {}", id));
    }
    const auto is_departing = [](const NodeStatus& node) { return node.condition == "departing"; };
    return cluster.status.heeds == digest_of(cluster.desired) && cluster.status.settled && cluster.slurm.jobs.empty() &&
           std::ranges::none_of(cluster.status.nodes, is_departing) && missing_capacity(cluster).empty();
  };
  if (!cluster.run_until(is_done, 1h)) cluster.violate("the update did not end: " + missing_capacity(cluster));
  if (!cluster.violation.empty()) return {cluster.violation};

  std::set<NodeName> replaced;
  for (const auto& node : earlier) {
    if (!cluster.cloud.instances.contains(node.instance)) replaced.insert(node.name);
  }
  if (cluster.desired.spec != next) cluster.violate("a sound update was rejected");
  if (replaced != named)
    cluster.violate(
        fmt::format("the plan named [{}], and [{}] were replaced", hostlist_of(named), hostlist_of(replaced)));
  compare_with_a_new_cluster(cluster, seed);
  return {cluster.violation};
}

}  // namespace neap::sim
