// A few histories under the sanitizers. tests/e2e/test_simulation.py runs thousands, optimised.

#include <gmock/gmock.h>

#include "sim/histories.h"

namespace neap::sim {
namespace {

TEST(Histories, KeepEveryInvariant) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    EXPECT_EQ(history_of_faults(seed).violation, "") << seed;
    EXPECT_EQ(history_of_an_update(seed).violation, "") << seed;
  }
}

TEST(Histories, ReplayFromTheirSeed) {
  const auto lines_of = [](std::uint64_t seed) {
    std::vector<std::string> lines;
    history_of_faults(seed, PlantedBug::none, [&](const std::string& line) { lines.push_back(line); });
    return lines;
  };
  EXPECT_EQ(lines_of(3), lines_of(3));
  EXPECT_NE(lines_of(3), lines_of(4));
}

}  // namespace
}  // namespace neap::sim
