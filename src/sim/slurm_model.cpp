#include "sim/slurm_model.h"

#include <algorithm>

namespace neap::sim {
namespace {

using State = ModelJob::State;

constexpr Duration suspend_timeout = 120s;
constexpr Duration slurmd_timeout = 180s;
constexpr Duration requeue_delay = 121s;
constexpr std::string_view not_responding_reason = "Not responding";

std::string_view name_of(State state) {
  switch (state) {
    case State::pending: return "PENDING";
    case State::configuring: return "CONFIGURING";
    case State::running: return "RUNNING";
    case State::completing:
    case State::requeueing: return "COMPLETING";
  }
  std::unreachable();
}

}  // namespace

bool ModelNode::can_take_a_job() const {
  return !down && !drain && !power_down && !powering_down && !shunned && job == 0 && completing == 0 &&
         (!not_responding || !is_up());
}

std::string ModelNode::state() const {
  std::string text = down ? "DOWN+CLOUD" : job != 0 ? "ALLOCATED+CLOUD" : "IDLE+CLOUD";
  for (const auto& [is_set, flag] : {std::pair(completing != 0, "+COMPLETING"),
                                     {drain, "+DRAIN"},
                                     {power_down, "+POWER_DOWN"},
                                     {power_up, "+POWER_UP"},
                                     {powered_down, "+POWERED_DOWN"},
                                     {powering_down, "+POWERING_DOWN"},
                                     {not_responding, "+NOT_RESPONDING"},
                                     {powering_up, "+POWERING_UP"}}) {
    if (is_set) text += flag;
  }
  return text;
}

std::vector<int> SlurmModel::configure(const Scheduling& scheduling) {
  idle_time_ = scheduling.idle_time;
  resume_timeout_ = scheduling.boot_timeout;
  partition_is_up_.clear();
  std::map<NodeName, ModelNode> before = std::exchange(nodes, {});
  std::vector<int> ended;
  for (const auto& partition : scheduling.partitions) {
    partition_is_up_[partition.name] = std::ranges::count(partition.settings, SlurmSetting{"State", "INACTIVE"}) == 0;
    for (const auto& nodeset : partition.nodesets) {
      for (const NodeRange* range : {&nodeset.static_nodes, &nodeset.dynamic_nodes}) {
        for (const auto& name : names_in(*range)) {
          ModelNode& node = nodes[name] = before.contains(name) ? before.at(name) : ModelNode{.shape = nodeset.shape};
          if (node.job != 0 && node.shape != nodeset.shape) ended.push_back(node.job);
          node.partition = partition.name;
          node.shape = nodeset.shape;
          node.is_static = range == &nodeset.static_nodes;
          node.never_idles_out = node.is_static || partition.spare_nodes > 0;
        }
      }
    }
  }
  for (auto& [id, job] : jobs) {
    const bool holds_nodes = job.state == State::configuring || job.state == State::running;
    const bool has_lost_one = std::erase_if(job.nodes, [&](const NodeName& name) { return !nodes.contains(name); }) > 0;
    if (job.state != State::completing && (!partition_is_up_.contains(job.partition) || (holds_nodes && has_lost_one)))
      ended.push_back(id);
  }
  for (const int id : ended) cancel(id);
  return ended;
}

void SlurmModel::restart(Time now) {
  for (auto& [name, node] : nodes) {
    node.shunned = node.powered_down && node.not_responding;
    node.last_response = now;
  }
}

int SlurmModel::submit(std::string partition, int node_count, Duration length) {
  jobs[++last_job_] = {.partition = std::move(partition), .node_count = node_count, .length = length};
  return last_job_;
}

void SlurmModel::cancel(int job) {
  if (jobs.contains(job)) end_job(job, State::completing);
}

// Only a node that is up has anything to clean up.
void SlurmModel::end_job(int id, State next) {
  ModelJob& job = jobs.at(id);
  for (const auto& name : job.nodes) {
    ModelNode& node = nodes.at(name);
    if (node.job != id) continue;
    node.job = 0;
    node.is_asked = node.is_up();
    if (node.is_up() && !node.down) node.completing = id;
  }
  job.state = next;
  if (next == State::requeueing) ++job.restarts;
}

void SlurmModel::set_down(ModelNode& node) {
  node.down = true;
  node.completing = 0;
  if (node.job != 0) end_job(node.job, State::requeueing);
}

void SlurmModel::register_node(const NodeName& name, Time booted, Time now) {
  const auto found = nodes.find(name);
  if (found == nodes.end() || (found->second.powering_up && booted < found->second.requested)) return;
  ModelNode& node = found->second;
  node.powering_up = node.powered_down = node.powering_down = node.not_responding = node.shunned = false;
  node.last_response = node.last_busy = now;
}

bool SlurmModel::resume(ModelNode& node) {
  if (!node.down && !node.drain && !node.powering_down) return false;
  // It is asked to register, also if it is powered down and never will.
  if (node.down || node.drain) node.not_responding = true;
  if (std::exchange(node.powering_down, false)) node.powered_down = true;
  node.down = node.drain = node.shunned = false;
  node.reason.clear();
  return true;
}

void SlurmModel::power_down(ModelNode& node, bool force) {
  if (node.powering_down) return;
  if (force && node.job != 0) end_job(node.job, State::requeueing);
  if (force || node.down) node.powering_up = false;
  node.powered_down = false;
  node.power_down = true;
}

bool SlurmModel::change(const NodeName& name, slurm::Transition transition, std::string_view reason, Time now) {
  const auto found = nodes.find(name);
  if (found == nodes.end()) return false;
  ModelNode& node = found->second;
  if (!reason.empty()) node.reason = reason;
  switch (transition) {
    case slurm::Transition::resume:
      if (node.is_up() && node.job == 0) node.last_busy = now;
      return resume(node);
    case slurm::Transition::cut_off:
    case slurm::Transition::down: set_down(node); break;
    case slurm::Transition::drain:
      if (node.job != 0 && (node.powered_down || node.powering_up)) end_job(node.job, State::requeueing);
      node.drain = true;
      break;
    case slurm::Transition::power_up:
      if (node.powering_up) node.powered_down = true;
      node.power_up |= node.powered_down;
      break;
    case slurm::Transition::power_down: power_down(node, false); break;
    case slurm::Transition::power_down_force: power_down(node, true); break;
  }
  return true;
}

void SlurmModel::change(int id, slurm::JobChange change, Time now) {
  const auto found = jobs.find(id);
  if (found == jobs.end()) return;
  ModelJob& job = found->second;
  if (change == slurm::JobChange::start_now && job.state == State::pending) job.earliest = now;
  if (change == slurm::JobChange::requeue && (job.state == State::running || job.state == State::configuring))
    end_job(id, State::requeueing);
}

void SlurmModel::set_not_responding(const NodeName& name) {
  nodes.at(name).not_responding = nodes.at(name).shunned = true;
}

void SlurmModel::save_power(ModelNode& node, Time now) {
  const bool was_powered_down = node.powered_down;
  if (node.powered_down && !node.powering_down && (node.job != 0 || node.power_up)) {
    node.power_up = node.powered_down = false;
    node.powering_up = node.not_responding = true;
    node.requested = now;
  }
  const bool has_idled =
      !node.never_idles_out && idle_time_ && node.last_busy != Time() && now - node.last_busy > *idle_time_;
  if (!was_powered_down && node.is_up() && node.job == 0 && node.completing == 0 && (node.power_down || has_idled)) {
    node.powering_down = true;
    node.power_down = node.not_responding = node.down = node.drain = false;
    node.requested = now;
  }
  if (node.powering_down && now - node.requested > suspend_timeout) {
    node.powering_down = node.shunned = false;
    node.powered_down = true;
    node.last_busy = {};
  }
  if (node.powering_up && node.not_responding && now - node.requested > resume_timeout_) {
    node.drain = node.power_down = node.powering_up = false;
    node.powered_down = true;
    node.reason = "ResumeTimeout reached";
    node.last_busy = {};
    set_down(node);
  }
}

void SlurmModel::ping(ModelNode& node, Slurmd slurmd, Time now) {
  const bool is_asked = std::exchange(node.is_asked, false);
  if (slurmd != Slurmd::dead) {
    node.last_response = now;
    node.not_responding = node.shunned = false;
    if (node.down && node.reason == not_responding_reason) node.down = false;
    if (slurmd == Slurmd::alive && std::exchange(node.completing, 0) != 0) node.last_busy = now;
    return;
  }
  if (is_asked || now - node.last_response > slurmd_timeout / 3) node.not_responding = true;
  if (now - node.last_response <= slurmd_timeout || node.down) return;
  if (node.reason.empty()) node.reason = not_responding_reason;
  set_down(node);
}

void SlurmModel::advance_jobs(Time now, const std::function<Slurmd(const NodeName&)>& slurmd_of) {
  for (auto each = jobs.begin(); each != jobs.end();) {
    auto& [id, job] = *each;
    const int own = id;
    const auto all = [&](const auto& test) { return std::ranges::all_of(each->second.nodes, test); };
    if (job.state == State::configuring && all([&](const NodeName& name) { return nodes.at(name).is_up(); })) {
      job.state = State::running;
      job.ends = now + job.length;
    } else if (job.state == State::running && now >= job.ends &&
               all([&](const NodeName& name) { return slurmd_of(name) != Slurmd::dead; })) {
      end_job(id, State::completing);
    }
    const bool is_ending = job.state == State::completing || job.state == State::requeueing;
    const bool has_ended = is_ending && all([&](const NodeName& name) { return nodes.at(name).completing != own; });
    if (has_ended && job.state == State::requeueing) {
      job.state = State::pending;
      job.nodes.clear();
      job.earliest = now + requeue_delay;
    }
    each = has_ended && job.state == State::completing ? jobs.erase(each) : std::next(each);
  }
}

void SlurmModel::schedule(Time now) {
  for (auto& [id, job] : jobs) {
    if (job.state != State::pending || now < job.earliest || !partition_is_up_[job.partition]) continue;
    std::vector<NodeName> chosen;
    for (const bool wants_up : {true, false}) {
      for (const auto& [name, node] : nodes) {
        if (std::ssize(chosen) < job.node_count && node.partition == job.partition && node.is_up() == wants_up &&
            node.can_take_a_job())
          chosen.push_back(name);
      }
    }
    if (std::ssize(chosen) < job.node_count) continue;
    for (const auto& name : chosen) nodes.at(name).job = id;
    job.nodes = std::move(chosen);
    job.state = State::configuring;
  }
}

void SlurmModel::tick(Time now, const std::function<Slurmd(const NodeName&)>& slurmd_of) {
  for (auto& [name, node] : nodes) {
    save_power(node, now);
    if (node.is_up()) ping(node, slurmd_of(name), now);
  }
  advance_jobs(now, slurmd_of);
  schedule(now);
}

slurm::NodeReports SlurmModel::node_reports() const {
  // Few states occur, and each is read once.
  thread_local std::map<std::string, slurm::NodeState> states;
  slurm::NodeReports reports;
  for (const auto& [name, node] : nodes) {
    const std::string text = node.state();
    reports[name] = {states.try_emplace(text, text).first->second, node.reason};
  }
  return reports;
}

std::vector<slurm::Job> SlurmModel::job_reports(Time now) const {
  std::vector<slurm::Job> reports;
  reports.reserve(jobs.size());
  for (const auto& [id, job] : jobs) {
    reports.push_back({.id = slurm::JobId(std::to_string(id)),
                       .state = std::string(name_of(job.state)),
                       .restarts = job.restarts,
                       .partitions = {job.partition},
                       .node_count = job.node_count,
                       .can_be_requeued = true,
                       .nodes = job.nodes,
                       .reason = now < job.earliest ? "BeginTime" : "None"});
  }
  return reports;
}

bool SlurmModel::runs_a_job(const NodeName& name) const {
  const auto node = nodes.find(name);
  return node != nodes.end() && node->second.job != 0 && jobs.at(node->second.job).state == State::running;
}

}  // namespace neap::sim
