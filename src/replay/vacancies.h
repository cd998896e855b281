#pragma once

#include "replay/estate.h"

namespace neap::replay {

// The room on a row of nodes, in a tree of maxima, so that a search passes over full nodes in bulk.
class Vacancies {
 public:
  explicit Vacancies(int nodes);

  void set(int node, Room room);
  std::int64_t cpus() const { return cpus_; }

  // Calls `visit` with each node that holds `need`, in order, until that returns false. Then it gives false too.
  template <class Visit>
  bool each_holding(const Room& need, const Visit& visit, int branch = 1) const {
    if (!most_[branch].holds(need)) return true;
    if (branch >= leaves_) return visit(branch - leaves_);
    return each_holding(need, visit, 2 * branch) && each_holding(need, visit, 2 * branch + 1);
  }

 private:
  int leaves_ = 0;
  std::vector<Room> most_;
  std::int64_t cpus_ = 0;
};

}  // namespace neap::replay
