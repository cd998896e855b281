#include "provider/aws/graph.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "provider/aws/instances.h"
#include "provider/aws/marks.h"
#include "provider/aws/policies.h"
#include "provider/aws/resolve.h"
#include "provider/aws/tagging.h"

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

Machine& queue_b(Spec& spec) { return spec.scheduling.partitions[1].nodesets[0].machine; }

// The kinds of those in `after` that `before` lacks, or has with other marks.
std::vector<std::string> differing(const Desired& before, const Desired& after) {
  const auto old = graph_of(before);
  std::vector<std::string> kinds;
  for (const auto& resource : graph_of(after)) {
    const auto twin = std::ranges::find(old, resource.key, &Resource::key);
    if (twin == old.end() || twin->marks != resource.marks)
      kinds.push_back((twin == old.end() ? "new " : "") + resource.key.kind);
  }
  return kinds;
}

TEST(Graph, AQueuesChangeTouchesOnlyWhatItMust) {
  Desired changed = example();
  queue_b(changed.spec).aws.root.size_gib = 99;
  EXPECT_THAT(differing(example(), changed), ElementsAre("new launch-template"));
  changed = example();
  queue_b(changed.spec).aws.tags["team"] = "b";
  EXPECT_THAT(differing(example(), changed), ElementsAre("launch-template"));
}

TEST(Graph, IgnoresWhatOnlyTheControllerReads) {
  Desired changed = example();
  changed.trial = "1";
  changed.program = "abc";
  changed.revision = changed.starts = 2;
  changed.stopped = true;
  changed.other = changed.spec;
  changed.other->head.instance_types = {"c5.large"};
  changed.other->head.aws.ssh_from = "192.0.2.0/24";
  EXPECT_THAT(differing(example(), changed), testing::IsEmpty());
}

TEST(Graph, OldAndNewNodesEachKeepTheirRole) {
  Desired trying = example();
  AwsMachine& next = queue_b(trying.other.emplace(trying.spec)).aws;
  next.identity.role = "arn:aws-cn:iam::1:role/mine";
  next.image = "ami-2";
  next.subnets = {"subnet-2"};
  EXPECT_THAT(differing(example(), trying),
              ElementsAre("store", "role", "new instance-profile", "new launch-template"));
  EXPECT_EQ(graph_of(trying).size(), graph_of(example()).size() + 2);
  for (const auto* name : {"ami-1", "ami-2", "subnet-1", "subnet-2", "role/mine", "ec2:GetConsoleOutput"})
    EXPECT_THAT(role_policy(trying, "head"), HasSubstr(name));
  EXPECT_THAT(bucket_policy(trying), HasSubstr("role/mine"));
}

TEST(Graph, ARoleReadsTheScriptsOfBothSpecsAndOfAllItsGroups) {
  Desired trying = example();
  queue_b(trying.spec).actions.on_start = {{.source = "s3://b/old.sh"}};
  queue_b(trying.other.emplace(trying.spec)).actions.on_start = {{.source = "s3://b/new.sh"}};
  queue_b(*trying.other).aws.identity.policies = {"arn:policy"};
  EXPECT_THAT(role_policy(trying, "queue:b"), testing::AllOf(HasSubstr("old.sh"), HasSubstr("new.sh")));
  EXPECT_THAT(role_policy(trying, "queue:a"), testing::Not(HasSubstr(".sh")));
  EXPECT_THAT(managed_policies(trying, "queue:b"), ElementsAre("arn:policy"));
}

TEST(Tags, AKeyStaysDroppedUntilEverythingHasItAgain) {
  Spec before = example().spec;
  before.aws.tags = {{"all", "1"}, {"stays", "1"}};
  queue_b(before).aws.tags = {{"own", "1"}};
  Desired after = example();
  after.spec.aws.tags = {{"stays", "2"}};
  after.spec.scheduling.partitions[0].nodesets[0].machine.aws.tags = {{"own", "1"}};
  after.spec.aws.dropped_tags = dropped_tags(after.spec, before);
  EXPECT_THAT(after.spec.aws.dropped_tags, ElementsAre("all", "own"));
  EXPECT_EQ(dropped_tags(after.spec, after.spec), after.spec.aws.dropped_tags);
  EXPECT_THAT(stale_keys(after, {{"own", "1"}}), ElementsAre("all"));
  EXPECT_THAT(dropped_tags(before, after.spec), ElementsAre("own"));
  EXPECT_THAT(stale_keys({.spec = example().spec, .other = before}, {}), ElementsAre("all", "own", "stays"));
}

TEST(Policies, GiveComputeNodesNothingAndUseThePartition) {
  EXPECT_THAT(role_policy(example(), "queue:a"), testing::Not(HasSubstr("Allow")));
  for (const auto& policy : {role_policy(example(), "head"), bucket_policy(example())}) {
    EXPECT_THAT(policy, HasSubstr("arn:aws-cn:"));
    EXPECT_THAT(policy, testing::Not(HasSubstr("arn:aws:")));
  }
}

TEST(Policies, LetOnlyTheHeadReadASecretAlsoByItsBareName) {
  Desired desired = example();
  EXPECT_THAT(role_policy(desired, "head"), testing::Not(HasSubstr("kms:Decrypt")));
  desired.spec.munge_key_secret = "munge";
  EXPECT_THAT(role_policy(desired, "head"), testing::ContainsRegex("arn:aws-cn:secretsmanager:[^\"]*:secret:munge\""));
  EXPECT_THAT(role_policy(desired, "queue:a"), testing::Not(HasSubstr("secret")));
}

TEST(Fleets, APartialLaunchKeepsItsInstancesAndItsCause) {
  const auto reply = parse_xml(
      "<r><errorSet><item><errorCode>VcpuLimitExceeded</errorCode><errorMessage>32</errorMessage></item></errorSet>"
      "<fleetInstanceSet><item><instanceIds><item>i-1</item></instanceIds></item></fleetInstanceSet></r>");
  EXPECT_EQ(fleet_outcome(*reply, 1), (LaunchOutcome{.launched = {InstanceId("i-1")}}));
  EXPECT_EQ(fleet_outcome(*reply, 2).refusal->code, "quota");
}

TEST(Fleets, AskForAMinimumOnlyWhereNoFallbackIsLost) {
  const auto options = [](std::vector<std::string> types, std::vector<std::string> subnets, int least) {
    const Group group{.machine = {.instance_types = std::move(types), .aws = {.subnets = std::move(subnets)}}};
    std::vector<std::string> asked;
    for (const auto& [name, value] : fleet_request(example(), group, {.count = 4, .least = least}, {})) {
      if (name.contains("Options.Min") || name.contains("Options.Single"))
        asked.push_back(fmt::format("{}={}", name.substr(name.find('.') + 1), value));
    }
    return asked;
  };
  EXPECT_THAT(options({"a"}, {"1", "2"}, 3), ElementsAre("MinTargetCapacity=3", "SingleInstanceType=true"));
  EXPECT_THAT(options({"a", "b"}, {"1"}, 9), ElementsAre("MinTargetCapacity=4", "SingleAvailabilityZone=true"));
  EXPECT_THAT(options({"a", "b"}, {"1", "2"}, 3), testing::IsEmpty());
  EXPECT_THAT(options({"a"}, {"1"}, 0), testing::IsEmpty());
}

TEST(Instances, OnlySpotsOwnReasonMeansReclaimed) {
  const auto ended_by = [](std::string_view code) {
    return to_instance(*parse_xml(fmt::format("<i><stateReason><code>{}</code></stateReason></i>", code)));
  };
  EXPECT_TRUE(ended_by("Server.SpotInstanceTermination").reclaimed);
  EXPECT_FALSE(ended_by("Client.UserInitiatedShutdown").reclaimed);
}

TEST(Images, TheNewestReleaseWinsAndThenTheNewestBuild) {
  const std::vector<std::string> names{"aws-parallelcluster-3.9.3-os-202612", "aws-parallelcluster-3.14.2-os-202602",
                                       "aws-parallelcluster-3.14.2-os-202601",
                                       "aws-parallelcluster-3.15.0b1-os-202612"};
  EXPECT_EQ(newest_image(names), 1U);
}

}  // namespace
}  // namespace neap::provider::aws
