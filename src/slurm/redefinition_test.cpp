#include "slurm/redefinition.h"

#include <gmock/gmock.h>

namespace neap::slurm {
namespace {

using testing::ElementsAre;

const NodeName second{"q-2"};

Partition queue(const std::string& name, int nodes, int vcpus = 2) {
  return {.name = name,
          .nodesets = {{.dynamic_nodes = {.prefix = name + "-", .count = nodes}, .shape = {.vcpus = vcpus}}}};
}

TEST(Redefinition, IsWhatIsRemovedOrResized) {
  const Scheduling before{.partitions = {queue("q", 2), {.name = "old"}}};
  const auto to = [&](Partition partition) { return redefinition_between(before, {.partitions = {partition}}); };
  EXPECT_THAT(to(queue("q", 1)).nodes, ElementsAre(second));
  EXPECT_THAT(to(queue("q", 2, 4)).nodes, ElementsAre(NodeName("q-1"), second));
  EXPECT_THAT(to(queue("q", 3)).partitions, ElementsAre("old"));
  EXPECT_TRUE(redefinition_between({.partitions = {queue("q", 1)}}, before).empty());
}

TEST(Redefinition, WaitsForNodesThatHaveAJobOrCanGetOne) {
  const std::pair<const char*, bool> cases[] = {{"DOWN+CLOUD+POWERED_DOWN", true},  {"IDLE+CLOUD+DRAIN", true},
                                                {"IDLE+CLOUD+POWERING_DOWN", true}, {"IDLE+CLOUD+POWERED_DOWN", false},
                                                {"ALLOCATED+CLOUD+DRAIN", false},   {"DOWN+CLOUD+COMPLETING", false}};
  NodeReports nodes;
  nodes[NodeName("q-1")] = {NodeState("ALLOCATED")};
  EXPECT_TRUE(is_harmless({.nodes = {second}}, nodes, {}));
  for (const auto& [state, want] : cases) {
    nodes[second] = {NodeState(state)};
    EXPECT_EQ(is_harmless({.nodes = {second}}, nodes, {}), want) << state;
  }
}

TEST(Redefinition, WaitsForJobsThatNameAPartition) {
  const std::vector<Job> jobs{{.partitions = {"q", "old"}}};
  EXPECT_FALSE(is_harmless({.partitions = {"old"}}, {}, jobs));
  EXPECT_TRUE(is_harmless({.partitions = {"other"}}, {}, jobs));
}

}  // namespace
}  // namespace neap::slurm
