#include "replay/slurmctld.h"

#include <algorithm>

namespace neap::replay {
namespace {

// Slurm's defaults. neap's fast start does away with the last two.
constexpr Duration backfill_period = 30s;
constexpr Duration power_save_period = 10s;
constexpr Duration job_start_period = 30s;

// A job that a whole fresh month has not started never will start.
constexpr Duration longest_standstill = std::chrono::days(62);

Time next_tick(Time due, Duration period) { return due + (period - due.time_since_epoch() % period) % period; }

// Reading a state's text takes longer than the rest of a pass.
const slurm::NodeState& state_of(const SlurmNode& node) {
  static const auto states = [] {
    std::vector<slurm::NodeState> all;
    for (const auto* base : {"IDLE", "ALLOCATED"}) {
      for (const auto* power : {"", "+POWERING_UP+NOT_RESPONDING", "+POWERED_DOWN", "+POWERING_DOWN"})
        all.emplace_back(fmt::format("{}+CLOUD{}", base, power));
    }
    return all;
  }();
  return states[(node.jobs > 0 ? 4 : 0) + std::to_underlying(node.power)];
}

}  // namespace

Slurmctld::Slurmctld(const Estate& estate, std::span<const Task> tasks, Calendar& calendar, Meter& meter)
    : estate_(estate),
      tasks_(tasks),
      calendar_(calendar),
      meter_(meter),
      purse_(estate.caps),
      nodes_(estate, purse_),
      scheduler_(estate, tasks, nodes_, [this](int task) { prepare_job(task); }),
      turns_(tasks.size()),
      missing_nodes_(tasks.size()),
      unfinished_jobs_(static_cast<int>(tasks.size())),
      last_due_(tasks.empty() ? Time() : tasks.back().job->submitted) {}

void Slurmctld::advance(Time now) {
  now_ = now;
  if (!purse_.advance(now)) return;
  use_room();
  for (int node = 0; purse_.is_spent() && node < std::ssize(estate_.pool_of); ++node) {
    if (nodes_[node].power == Power::up && nodes_[node].jobs == 0) set_power(node, Power::stopping);
  }
}

Time Slurmctld::next_cap_change() const {
  return unfinished_jobs_ > 0 && now_ < last_due_ + longest_standstill ? purse_.next_change() : Time::max();
}

void Slurmctld::use_room() {
  call_scheduler();
  changed_.insert(changed_.end(), refused_.begin(), refused_.end());
  refused_.clear();
}

Time Slurmctld::when(Time due, Duration period) const { return estate_.fast_start ? due : next_tick(due, period); }

void Slurmctld::call_scheduler() {
  if (!std::exchange(is_scheduler_called_, true)) appoint(Happening::scheduling, now_);
}

void Slurmctld::call_backfill() {
  if (!is_backfill_called_ && scheduler_.has_jobs_to_backfill()) {
    is_backfill_called_ = true;
    appoint(Happening::backfill, next_tick(now_, backfill_period));
  }
}

void Slurmctld::submit(int task) {
  meter_.add_waiting_jobs(1);
  scheduler_.enqueue(task);
  call_scheduler();
}

void Slurmctld::keep(const Appointment& appointment) {
  const int subject = appointment.subject;
  switch (appointment.what) {
    case Happening::job_ends: return end_job(subject);
    case Happening::job_starts: return start_job(subject);
    case Happening::scheduling:
      is_scheduler_called_ = false;
      scheduler_.schedule(now_);
      return call_backfill();
    case Happening::backfill:
      is_backfill_called_ = false;
      // Jobs that were too far back to be looked at have moved up.
      if (scheduler_.backfill(now_)) appoint(Happening::scheduling, now_ + backfill_period);
      return;
    case Happening::node_resumed:
      if (nodes_[subject].power == Power::off && nodes_[subject].jobs > 0) set_power(subject, Power::starting);
      return;
    case Happening::node_idled:
      if (end_of_idling(subject) == now_) set_power(subject, Power::stopping);
      return;
    case Happening::node_booted:
    case Happening::instance_gone:
    case Happening::spare_idled: return;
  }
}

void Slurmctld::prepare_job(int task) {
  const std::vector<int>& nodes = scheduler_.nodes_of(task);
  std::ranges::copy_if(nodes, std::back_inserter(changed_),
                       [&](int node) { return estate_.pool_with(node).spare_nodes > 0; });
  missing_nodes_[task] =
      static_cast<int>(std::ranges::count_if(nodes, [&](int node) { return nodes_[node].power != Power::up; }));
  if (missing_nodes_[task] == 0) return start_job(task);
  for (const int node : nodes) {
    nodes_.change(node, [&](SlurmNode& state) { state.waiting.push_back(task); });
    if (nodes_[node].power == Power::off) appoint(Happening::node_resumed, when(now_, power_save_period), node);
  }
}

void Slurmctld::register_node(int node) {
  set_power(node, Power::up);
  for (const int task : nodes_[node].waiting) {
    if (--missing_nodes_[task] == 0) appoint(Happening::job_starts, when(now_, job_start_period), task);
  }
  if (nodes_[node].jobs == 0) start_idling(node);
}

void Slurmctld::start_job(int task) {
  Turn& turn = turns_[task];
  turn.started = now_;
  meter_.add_waiting_jobs(-1);
  for (const int node : scheduler_.nodes_of(task)) {
    nodes_.change(node, [&](SlurmNode& state) {
      std::erase(state.waiting, task);
      if (state.running++ == 0) meter_.set(node, Use::busy);
    });
    if (turn.pools.empty() || turn.pools.back().first != estate_.pool_of[node])
      turn.pools.emplace_back(estate_.pool_of[node], 0);
    ++turn.pools.back().second;
  }
  last_due_ = std::max(last_due_, now_ + tasks_[task].job->length);
  appoint(Happening::job_ends, now_ + tasks_[task].job->length, task);
}

void Slurmctld::end_job(int task) {
  --unfinished_jobs_;
  for (const int node : scheduler_.release(task)) {
    nodes_.change(node, [&](SlurmNode& state) {
      if (--state.running == 0) meter_.set(node, Use::idle);
    });
    if (nodes_[node].jobs > 0) continue;
    estate_.pool_with(node).is_for_one_job ? set_power(node, Power::stopping) : start_idling(node);
  }
  call_scheduler();
}

void Slurmctld::start_idling(int node) {
  if (purse_.is_spent()) return set_power(node, Power::stopping);
  nodes_.change(node, [&](SlurmNode& state) { state.idle_since = now_; });
  if (const auto end = end_of_idling(node)) appoint(Happening::node_idled, *end, node);
  if (estate_.pool_with(node).spare_nodes > 0) changed_.push_back(node);
}

std::optional<Time> Slurmctld::end_of_idling(int node) const {
  const SlurmNode& state = nodes_[node];
  const auto& idle_time = estate_.pool_with(node).idle_time;
  if (!idle_time || state.power != Power::up || state.jobs > 0) return std::nullopt;
  return when(state.idle_since + *idle_time, power_save_period);
}

void Slurmctld::set_power(int node, Power power) {
  nodes_.change(node, [&](SlurmNode& state) { state.power = power; });
  changed_.push_back(node);
  if (power == Power::off) use_room();
}

void Slurmctld::start_within_caps(int node) {
  if (nodes_[node].power != Power::off) return;
  if (!purse_.is_spent() && estate_.pool_with(node).hour.compute.known <= purse_.room())
    return set_power(node, Power::starting);
  refused_.insert(node);
}

void Slurmctld::change(int node, slurm::Transition transition) {
  using enum slurm::Transition;
  switch (transition) {
    case power_up: return start_within_caps(node);
    case power_down: return set_power(node, Power::stopping);
    case resume: return set_power(node, Power::off);
    // These answer failures and updates, and a replay has neither.
    case cut_off:
    case down:
    case drain:
    case power_down_force: return;
  }
}

slurm::NodeReport Slurmctld::report_on(int node) const { return {.state = state_of(nodes_[node])}; }

void Slurmctld::take_changed(std::vector<int>& nodes) {
  nodes.insert(nodes.end(), changed_.begin(), changed_.end());
  changed_.clear();
}

}  // namespace neap::replay
