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

TEST(Histories, AbortNoJobThatSlurmGivesANodeAfterItWasLetGo) {
  for (const std::uint64_t seed : {17785, 23426, 28145}) {
    bool has_waited = false;
    const auto trace = [&](const std::string& line) { has_waited |= line.contains("could abort a job"); };
    EXPECT_EQ(history_of_faults(seed, PlantedBug::none, trace).violation, "") << seed;
    EXPECT_TRUE(has_waited) << seed << " no longer meets the case";
  }
}

TEST(Histories, RecoverFromACleanUpThatHangsOnlyAfterAnother) {
  const Ending ending = history_of_faults(9591);
  EXPECT_EQ(ending.violation, "");
  EXPECT_GT(ending.recovery, 10min) << "the seed no longer meets the case";
}

TEST(Histories, GiveUpAFailedBootUnderAJobThatOnlySlurmRemembers) { EXPECT_EQ(history_of_faults(93602).violation, ""); }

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
