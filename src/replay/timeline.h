#pragma once

#include <vector>

#include "base/clock.h"

namespace neap::replay {

// Counts at one moment, or their means over a stretch of time.
struct Levels {
  double busy = 0;
  double idle = 0;
  double booting = 0;
  double waiting_jobs = 0;

  double nodes() const { return busy + idle + booting; }
  void add(const Levels& more, double times);
};

// Means over steps of equal length, which doubles whenever there would be too many.
class Timeline {
 public:
  static constexpr std::size_t most_steps = 480;

  // `levels` held from the present end until `end`, counted from the start.
  void extend(Duration end, const Levels& levels);

  Duration end() const { return end_; }
  Duration step() const { return step_; }
  // The last step stops at the end.
  std::vector<Levels> means() const;

 private:
  Duration end_{};
  Duration step_ = 1s;
  std::vector<Levels> sums_;  // times milliseconds
};

}  // namespace neap::replay
