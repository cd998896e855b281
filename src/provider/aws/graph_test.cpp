#include "provider/aws/graph.h"

#include <gmock/gmock.h>

#include "provider/aws/instances.h"
#include "provider/aws/marks.h"
#include "provider/aws/policies.h"
#include "provider/aws/resolve.h"

namespace neap::provider::aws {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Desired example() {
  const Nodeset nodeset{.name = "c", .machine = {.aws = {.image = "ami-1", .subnets = {"subnet-1"}}}};
  return {.incarnation = Incarnation("now"),
          .spec = {.name = ClusterName("lab"),
                   .scheduling = {.partitions = {{.name = "a", .nodesets = {nodeset}},
                                                 {.name = "b", .nodesets = {nodeset}}}},
                   .aws = {.region = "cn-north-1", .account = "1", .partition = "aws-cn"}}};
}

TEST(Marks, OnlyAWholeSetMakesAResourceOurs) {
  const Tags tags = marked_tags({}, example(), "head");
  EXPECT_EQ(to_found(ClusterName("lab"), "volume", "v", tags)->marks.deletion, Deletion::remove);
  EXPECT_FALSE(to_found(ClusterName("la"), "volume", "v", tags));
  for (const auto* key : {mark::cluster, mark::incarnation, mark::name, mark::deletion}) {
    Tags fewer = tags;
    fewer.erase(key);
    const auto found = to_found(ClusterName("lab"), "volume", "v", fewer);
    EXPECT_TRUE(!found || found->marks.deletion == Deletion::keep) << key;
  }
}

TEST(Marks, NamesFitIamAndStayApart) {
  Desired desired = example();
  desired.spec.name = ClusterName(std::string(60, 'x'));
  const std::string name(50, 'q');
  EXPECT_LE(physical_name(desired, name).size(), 64U);
  EXPECT_NE(physical_name(desired, name + "a"), physical_name(desired, name + "A"));
}

TEST(Graph, AQueuesChangeTouchesOnlyWhatItMust) {
  Desired changed = example();
  changed.spec.scheduling.partitions[1].nodesets[0].machine.aws.root.size_gib = 99;
  const auto before = graph_of(example());
  const auto after = graph_of(changed);
  std::vector<std::string> differing;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (before.at(i).marks != after[i].marks) differing.push_back(after[i].key.kind + " " + after[i].key.name);
  }
  EXPECT_THAT(differing, ElementsAre("launch-template b/c", "instance head"));
}

TEST(Policies, GiveComputeNodesNothingAndUseThePartition) {
  const auto groups = groups_of(example().spec);
  EXPECT_THAT(role_policy(example(), groups[1]), testing::Not(HasSubstr("Allow")));
  for (const auto& policy : {role_policy(example(), groups[0]), bucket_policy(example())}) {
    EXPECT_THAT(policy, HasSubstr("arn:aws-cn:"));
    EXPECT_THAT(policy, testing::Not(HasSubstr("arn:aws:")));
  }
}

TEST(Fleets, APartialLaunchKeepsItsInstancesAndItsCause) {
  const auto reply = parse_xml(
      "<r><errorSet><item><errorCode>VcpuLimitExceeded</errorCode><errorMessage>32</errorMessage></item></errorSet>"
      "<fleetInstanceSet><item><instanceIds><item>i-1</item></instanceIds></item></fleetInstanceSet></r>");
  EXPECT_EQ(fleet_outcome(*reply, 1), (LaunchOutcome{.launched = {InstanceId("i-1")}}));
  EXPECT_EQ(fleet_outcome(*reply, 2).refusal->code, "quota");
}

TEST(Images, TheNewestReleaseWinsAndThenTheNewestBuild) {
  const std::vector<std::string> names{"aws-parallelcluster-3.9.3-os-202612", "aws-parallelcluster-3.14.2-os-202602",
                                       "aws-parallelcluster-3.14.2-os-202601",
                                       "aws-parallelcluster-3.15.0b1-os-202612"};
  EXPECT_EQ(newest_image(names), 1U);
}

}  // namespace
}  // namespace neap::provider::aws
