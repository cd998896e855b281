#pragma once

// Counts how long instances exist, and what they do meanwhile.

#include "replay/estate.h"
#include "replay/timeline.h"

namespace neap::replay {

enum class Use { none, booting, idle, busy };

struct Usage {
  Levels hours;
  int launches = 0;
};

class Meter {
 public:
  // What happens before `start` is not counted.
  Meter(const Estate& estate, Time start);

  void advance(Time now) { clock_ = std::max(clock_, now); }
  void set(int node, Use use);
  void add_waiting_jobs(int count);
  // By pool, up to the last change.
  std::vector<Usage> finish();

  Use use_of(int node) const { return nodes_[node].use; }
  const Timeline& timeline() const { return timeline_; }
  int peak_nodes() const { return peak_nodes_; }

 private:
  struct Stint {
    Use use = Use::none;
    Time since;
  };

  void catch_up();

  const Estate& estate_;
  const Time start_;
  Time clock_;
  Time last_change_;
  std::vector<Stint> nodes_;
  std::vector<Usage> usage_;
  Levels levels_;
  Timeline timeline_;
  int peak_nodes_ = 0;
};

}  // namespace neap::replay
