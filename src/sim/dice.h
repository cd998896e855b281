#pragma once

#include <cstdint>
#include <iterator>
#include <random>

#include "base/clock.h"

namespace neap::sim {

// The standard's distributions differ between libraries, and a seed must mean the same everywhere. For that reason too,
// never throw in two arguments of one call: compilers differ in their order.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  Duration seconds(int least, int most) { return 1s * between(least, most); }
  bool one_in(int chances) { return between(1, chances) == 1; }
  auto& one_of(auto& items) { return *std::next(items.begin(), between(0, static_cast<int>(items.size()) - 1)); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace neap::sim
