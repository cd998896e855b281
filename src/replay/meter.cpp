#include "replay/meter.h"

#include <algorithm>

#include "spec/prices.h"

namespace neap::replay {
namespace {

Levels one_node(Use use) {
  return {
      .busy = use == Use::busy ? 1.0 : 0, .idle = use == Use::idle ? 1.0 : 0, .booting = use == Use::booting ? 1.0 : 0};
}

}  // namespace

Meter::Meter(const Estate& estate, Time start)
    : estate_(estate),
      start_(start),
      clock_(start),
      last_change_(start),
      nodes_(estate.pool_of.size(), {Use::none, start}),
      usage_(estate.pools.size()) {}

void Meter::catch_up() {
  if (std::exchange(last_change_, clock_) == clock_) return;
  timeline_.extend(clock_ - start_, levels_);
  peak_nodes_ = std::max(peak_nodes_, static_cast<int>(levels_.nodes()));
}

void Meter::add_waiting_jobs(int count) {
  catch_up();
  levels_.waiting_jobs += count;
}

void Meter::set(int node, Use use) {
  catch_up();
  const Stint before = std::exchange(nodes_[node], {use, clock_});
  Usage& usage = usage_[estate_.pool_of[node]];
  usage.hours.add(one_node(before.use), hours_in(clock_ - before.since));
  if (before.use == Use::booting && clock_ > start_) ++usage.launches;
  levels_.add(one_node(before.use), -1);
  levels_.add(one_node(use), 1);
}

std::vector<Usage> Meter::finish() {
  clock_ = last_change_;
  for (int node = 0; node < std::ssize(nodes_); ++node) set(node, Use::none);
  return usage_;
}

}  // namespace neap::replay
