#pragma once

// Which waiting jobs get which nodes: in the order of submission, with backfill behind the first that must wait.

#include <deque>
#include <functional>
#include <set>

#include "replay/slurm_nodes.h"

namespace neap::replay {

class Scheduler {
 public:
  // Told of each task that has been given nodes.
  using Grant = std::function<void(int task)>;

  Scheduler(const Estate& estate, std::span<const Task> tasks, SlurmNodes& nodes, Grant grant);

  // A task that comes back keeps its place.
  void enqueue(int task);
  // Takes its nodes back, and gives their numbers.
  std::vector<int> release(int task);
  void schedule(Time now);
  // True if it has placed a job.
  bool backfill(Time now);

  bool has_jobs_to_backfill() const;
  const std::vector<int>& nodes_of(int task) const { return grants_[task].nodes; }

 private:
  struct Allocation {
    std::vector<int> nodes;
    Time due;  // by its time limit
  };
  // What the first job of a queue is promised.
  struct Reservation {
    Time start = Time::max();
    std::vector<bool> nodes;
  };

  void allocate(int task, std::vector<int> nodes, Time now);
  Reservation reserve(int task, Time now) const;
  void backfill(const Queue& queue, std::deque<int>& pending, Time now);

  const Estate& estate_;
  std::span<const Task> tasks_;
  SlurmNodes& nodes_;
  Grant grant_;
  std::vector<std::deque<int>> pending_;  // by queue
  std::vector<Allocation> grants_;        // by task
  std::set<std::pair<Time, int>> by_due_time_;
};

}  // namespace neap::replay
