#include "spec/layout.h"

#include <gmock/gmock.h>

namespace neap {
namespace {

using testing::ElementsAre;

Scheduling queue(const std::string& name, int nodes, int vcpus = 2) {
  const Nodeset nodeset{
      .name = "c", .dynamic_nodes = {.prefix = name + "-", .count = nodes}, .shape = {.vcpus = vcpus}};
  return {.partitions = {{.name = name, .nodesets = {nodeset}}}};
}

std::vector<std::string> lines_of(const Layout& layout) {
  const Scheduling scheduling = in_force(layout);
  std::vector<std::string> lines;
  for (const auto& [nodeset, range] : ranges_in(scheduling))
    lines.push_back(fmt::format("{} {}", hostlist_in(*range), nodeset->shape.vcpus));
  return lines;
}

TEST(Layout, ANodeKeepsItsSizeUntilItIsFreed) {
  const Layout resized = with_wanted({.wanted = queue("q", 3)}, queue("q", 4, 8));
  EXPECT_THAT(lines_of(resized), ElementsAre("q-[4-4] 8", "q-[1-3] 2"));
  const Layout partly = without_holdovers(resized, {NodeName("q-1"), NodeName("q-3")});
  EXPECT_THAT(lines_of(partly), ElementsAre("q-[1-1] 8", "q-[3-4] 8", "q-[2-2] 2"));
  EXPECT_THAT(lines_of(with_wanted(partly, queue("q", 4, 16))), ElementsAre("q-[2-2] 2", "q-[1-1] 8", "q-[3-4] 8"));
  EXPECT_EQ(in_force(with_wanted(resized, queue("q", 3))).partitions.at(0).nodesets.size(), 2) << "q-4 is held over";
}

TEST(Layout, ARemovedQueueStaysClosed) {
  const Scheduling scheduling = in_force(with_wanted({.wanted = queue("old", 1)}, queue("new", 1)));
  EXPECT_THAT(scheduling.partitions.at(1).settings, testing::Contains(SlurmSetting{"State", "INACTIVE"}));
}

TEST(Layout, OnlyNodesAndGlobalSettingsNeedARestart) {
  Scheduling limited = queue("q", 2);
  limited.partitions[0].settings = {{"MaxTime", "5"}};
  EXPECT_EQ(uptake_of(queue("q", 2), queue("q", 2)), Uptake::none);
  EXPECT_EQ(uptake_of(queue("q", 2), limited), Uptake::reload);
  EXPECT_EQ(uptake_of(queue("q", 2), queue("q", 1)), Uptake::restart);
  EXPECT_FALSE(concerns_slurmd(queue("q", 2), queue("q", 1)));
  EXPECT_TRUE(concerns_slurmd(queue("q", 2), queue("q", 3)));
}

}  // namespace
}  // namespace neap
