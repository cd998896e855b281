#include "replay/timeline.h"

#include <algorithm>

namespace neap::replay {

void Levels::add(const Levels& more, double times) {
  busy += more.busy * times;
  idle += more.idle * times;
  booting += more.booting * times;
  waiting_jobs += more.waiting_jobs * times;
}

void Timeline::extend(Duration end, const Levels& levels) {
  for (; end > step_ * static_cast<int>(most_steps); step_ *= 2) {
    std::vector<Levels> halved((sums_.size() + 1) / 2);
    for (std::size_t i = 0; i < sums_.size(); ++i) halved[i / 2].add(sums_[i], 1);
    sums_ = std::move(halved);
  }
  while (end_ < end) {
    const std::int64_t index = end_ / step_;
    const Duration until = std::min(end, step_ * (index + 1));
    sums_.resize(index + 1);
    sums_.back().add(levels, static_cast<double>((until - end_).count()));
    end_ = until;
  }
}

std::vector<Levels> Timeline::means() const {
  std::vector<Levels> means(sums_.size());
  for (int i = 0; i < std::ssize(sums_); ++i)
    means[i].add(sums_[i], 1 / static_cast<double>(std::min(step_, end_ - step_ * i).count()));
  return means;
}

}  // namespace neap::replay
