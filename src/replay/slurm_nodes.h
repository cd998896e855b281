#pragma once

// The nodes as Slurm has them: their power, and the room that jobs leave on them.

#include <array>

#include "replay/admission.h"
#include "replay/purse.h"
#include "replay/vacancies.h"

namespace neap::replay {

// In the order in which Slurm prefers them.
enum class Power { up, starting, off, stopping };

struct SlurmNode {
  Power power = Power::off;
  Room free;
  int jobs = 0;              // that have been given it
  int running = 0;           // those of them that have started
  std::vector<int> waiting;  // and the tasks that have not
  bool is_paid_for = false;  // it counts against the caps: from when it is asked for until it is gone
  Time idle_since;
};

class SlurmNodes {
 public:
  SlurmNodes(const Estate& estate, Purse& purse);

  const SlurmNode& operator[](int node) const { return nodes_[node]; }

  template <class Change>
  void change(int node, const Change& change) {
    const Power before = nodes_[node].power;
    change(nodes_[node]);
    reindex(node, before);
  }

  // The nodes on which a job could start now: at most as many as it needs, the best first, within the caps.
  // Those that `shunned` marks are passed over. With `least` as `stopping`, nodes count that will soon be free.
  std::vector<int> find(const Queue& queue, const Need& need, const std::vector<bool>* shunned = nullptr,
                        Power least = Power::off) const;
  // Adds the pool's first `most` nodes that have that power and no job.
  void add_empty(int pool, Power power, int most, std::vector<int>& nodes) const;
  // An upper bound, which is quick to tell.
  std::int64_t free_cpus(const Queue& queue) const;

 private:
  void reindex(int node, Power before);

  const Estate& estate_;
  Purse& purse_;
  std::vector<SlurmNode> nodes_;
  std::array<std::vector<Vacancies>, 4> vacancies_;  // by power, then by pool
};

}  // namespace neap::replay
