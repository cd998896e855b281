#include <gmock/gmock.h>

#include "provider/aws/services/cloudwatch.h"
#include "provider/aws/services/errands.h"
#include "provider/aws/services/graph.h"
#include "provider/aws/services/log_shipper.h"

namespace neap::provider::aws {
namespace {

TEST(Records, OnlyWhatDiffersIsChanged) {
  const auto record = [](const std::string& name, const char* address) {
    return std::pair(name, address_record(name, Address(address)));
  };
  const AddressRecords present{record("gone.z", "10.0.0.1"), record("moved.z", "10.0.0.2"),
                               record("same.z", "10.0.0.3")};
  const AddressRecords wanted{record("moved.z", "10.0.0.1"), record("new.z", "10.0.0.2"), record("same.z", "10.0.0.3")};
  EXPECT_THAT(changes_between(present, wanted), testing::ElementsAre(RecordChange{"DELETE", present.at("gone.z")},
                                                                     RecordChange{"UPSERT", wanted.at("moved.z")},
                                                                     RecordChange{"CREATE", wanted.at("new.z")}));
}

TEST(Records, ReadBackAsWrittenAndOnlyDirectlyBelowTheDomain) {
  std::vector<Xml> listed;
  for (const auto* name : {"lab.z", "head.lab.z", "deep.head.lab.z", "head.slab.z"})
    listed.push_back(*parse_xml(fmt::format("<r>{}</r>", address_record(name, Address("10.0.0.1")))));
  listed.push_back(*parse_xml("<r><Name>www.lab.z.</Name><Type>CNAME</Type></r>"));
  EXPECT_EQ(address_records_in(listed, "lab.z"),
            (AddressRecords{{"head.lab.z", address_record("head.lab.z", Address("10.0.0.1"))}}));
}

TEST(LogBatches, HoldWholeLinesWithinCloudWatchsLimits) {
  EXPECT_EQ(next_log_batch("one\ntwo\nhalf a li"), "one\ntwo\n");
  EXPECT_EQ(next_log_batch("half a li"), "");
  EXPECT_EQ(next_log_batch(std::string(20'000, '\n')).size(), 10'000U);
  EXPECT_EQ(next_log_batch(std::string(1U << 20, 'x')).size(), 256U << 10);
}

TEST(Dashboards, BearTheirMarksButNotTheUsersTags) {
  const Tags marks{{"neap:cluster", "lab"}, {"neap:name", "overview"}};
  Tags tags = marks;
  tags["team"] = "a neap:cluster=other";
  EXPECT_EQ(marks_in_dashboard(dashboard_body({.name = ClusterName("lab")}, "i-1", tags)), marks);
  EXPECT_THAT(marks_in_dashboard("not JSON"), testing::IsEmpty());
}

TEST(Balancers, HaveNamesThatElbTakes) {
  const ClusterName cluster(std::string(60, '_'));
  EXPECT_THAT(balancer_name(cluster, Incarnation("now"), "login:a"), testing::MatchesRegex("neap-[a-z0-9-]{1,27}"));
}

TEST(Balancers, ServeOnlyLoginNodesThatAdmitUsers) {
  const Desired desired{
      .spec = {.login_pools = {{.name = "a"}, {.name = "b"}}, .aws = {.services = {.has_balancers = true}}}};
  Status status;
  for (const auto& [id, group, condition] : {std::tuple("i-1", "login:a", "ready"),
                                             {"i-2", "login:a", "departing"},
                                             {"i-3", "login:b", "booting"},
                                             {"i-4", "head", "ready"}}) {
    NodeStatus& node = status.nodes.emplace_back();
    node.instance = InstanceId(id);
    node.group = GroupName(group);
    node.condition = condition;
  }
  EXPECT_THAT(logins_in(desired, status).serving,
              testing::ElementsAre(testing::Pair(GroupName("login:a"), std::set{InstanceId("i-1")}),
                                   testing::Pair(GroupName("login:b"), testing::IsEmpty())));
}

TEST(ServiceResources, AClusterFromBeforeThemHasNone) { EXPECT_THAT(service_resources({}), testing::IsEmpty()); }

}  // namespace
}  // namespace neap::provider::aws
