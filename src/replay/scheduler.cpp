#include "replay/scheduler.h"

#include <algorithm>
#include <unordered_map>

namespace neap::replay {
namespace {

// Slurm's defaults for bf_max_job_test and bf_window, and how long it expects a job without a limit to run.
constexpr std::size_t backfill_depth = 500;
constexpr Duration backfill_window = 24h;
constexpr Duration unlimited = std::chrono::days(365);

Duration expected_length(const Job& job) { return std::max(job.limit.value_or(unlimited), job.length); }

std::int64_t cpus_of(const Need& need) { return std::int64_t{need.nodes} * need.each.cpus; }

bool is_at_least(const Need& need, const Need& other) {
  return need.nodes >= other.nodes && need.each.holds(other.each) && (need.exclusive || !other.exclusive);
}

// Needs that could not be met. Room only shrinks in one pass, so nor can any larger one.
class Refusals {
 public:
  bool rule_out(const Need& need) const {
    return std::ranges::any_of(needs_, [&](const Need& refused) { return is_at_least(need, refused); });
  }

  void add(Need need, std::size_t nodes_found) {
    need.nodes = static_cast<int>(nodes_found) + 1;
    std::erase_if(needs_, [&](const Need& refused) { return is_at_least(refused, need); });
    needs_.push_back(need);
  }

 private:
  std::vector<Need> needs_;
};

}  // namespace

Scheduler::Scheduler(const Estate& estate, std::span<const Task> tasks, SlurmNodes& nodes, Grant grant)
    : estate_(estate),
      tasks_(tasks),
      nodes_(nodes),
      grant_(std::move(grant)),
      pending_(estate.queues.size()),
      grants_(tasks.size()) {}

void Scheduler::enqueue(int task) {
  auto& pending = pending_[tasks_[task].queue];
  pending.insert(std::ranges::lower_bound(pending, task), task);
}

void Scheduler::allocate(int task, std::vector<int> nodes, Time now) {
  for (const int node : nodes) {
    nodes_.change(node, [&](SlurmNode& state) {
      state.free = state.free - tasks_[task].need.taken_of(estate_.pool_with(node));
      ++state.jobs;
    });
  }
  grants_[task] = {std::move(nodes), now + expected_length(*tasks_[task].job)};
  by_due_time_.emplace(grants_[task].due, task);
  grant_(task);
}

std::vector<int> Scheduler::release(int task) {
  Allocation allocation = std::exchange(grants_[task], {});
  by_due_time_.erase({allocation.due, task});
  for (const int node : allocation.nodes) {
    nodes_.change(node, [&](SlurmNode& state) {
      state.free = state.free + tasks_[task].need.taken_of(estate_.pool_with(node));
      --state.jobs;
    });
  }
  return std::move(allocation.nodes);
}

void Scheduler::schedule(Time now) {
  // Queues may share nodes, so the oldest of their first jobs goes first.
  std::set<int> firsts;
  for (const auto& pending : pending_) {
    if (!pending.empty()) firsts.insert(pending.front());
  }
  while (!firsts.empty()) {
    const int task = firsts.extract(firsts.begin()).value();
    const auto& [job, queue, need] = tasks_[task];
    if (nodes_.free_cpus(estate_.queues[queue]) < cpus_of(need)) continue;
    auto nodes = nodes_.find(estate_.queues[queue], need);
    if (std::ssize(nodes) < need.nodes) continue;
    pending_[queue].pop_front();
    if (!pending_[queue].empty()) firsts.insert(pending_[queue].front());
    allocate(task, std::move(nodes), now);
  }
}

Scheduler::Reservation Scheduler::reserve(int task, Time now) const {
  const Need& need = tasks_[task].need;
  const Queue& queue = estate_.queues[tasks_[task].queue];
  Reservation reservation{.start = now, .nodes = std::vector<bool>(estate_.pool_of.size())};
  int missing = need.nodes;
  const auto keep = [&](int node) {
    reservation.nodes[node] = true;
    --missing;
  };
  std::ranges::for_each(nodes_.find(queue, need, nullptr, Power::stopping), keep);
  std::vector<bool> is_suitable(estate_.pools.size());
  for (const int pool : queue.pools) is_suitable[pool] = estate_.pools[pool].size.holds(need.each);
  std::unordered_map<int, Room> freed;
  for (const auto& [due, running] : by_due_time_) {
    if (missing == 0 || due > now + backfill_window) break;
    reservation.start = std::max(due, now);
    for (const int node : grants_[running].nodes) {
      if (missing == 0 || reservation.nodes[node] || !is_suitable[estate_.pool_of[node]]) continue;
      const Pool& pool = estate_.pool_with(node);
      Room& room = freed[node];
      room = room + tasks_[running].need.taken_of(pool);
      if ((nodes_[node].free + room).holds(need.taken_of(pool))) keep(node);
    }
  }
  return missing == 0 ? reservation : Reservation{};
}

void Scheduler::backfill(const Queue& queue, std::deque<int>& pending, Time now) {
  std::optional<Reservation> reservation;
  Refusals anywhere;
  Refusals beside_reservation;
  std::int64_t free_cpus = nodes_.free_cpus(queue);
  const auto try_to_start = [&](int task) {
    const Need& need = tasks_[task].need;
    if (cpus_of(need) > free_cpus || anywhere.rule_out(need)) return false;
    if (!reservation) reservation = reserve(pending.front(), now);
    const bool is_over_in_time = now + expected_length(*tasks_[task].job) <= reservation->start;
    if (!is_over_in_time && beside_reservation.rule_out(need)) return false;
    auto nodes = nodes_.find(queue, need, is_over_in_time ? nullptr : &reservation->nodes);
    if (std::ssize(nodes) < need.nodes) {
      (is_over_in_time ? anywhere : beside_reservation).add(need, nodes.size());
      return false;
    }
    allocate(task, std::move(nodes), now);
    free_cpus = nodes_.free_cpus(queue);
    return true;
  };
  if (free_cpus == 0) return;
  const auto last = pending.begin() + static_cast<std::ptrdiff_t>(std::min(pending.size(), backfill_depth));
  pending.erase(std::remove_if(pending.begin() + 1, last, try_to_start), last);
}

bool Scheduler::backfill(Time now) {
  const std::size_t placed = by_due_time_.size();
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    if (pending_[i].size() > 1) backfill(estate_.queues[i], pending_[i], now);
  }
  return by_due_time_.size() > placed;
}

bool Scheduler::has_jobs_to_backfill() const {
  return std::ranges::any_of(pending_, [](const auto& pending) { return pending.size() > 1; });
}

}  // namespace neap::replay
