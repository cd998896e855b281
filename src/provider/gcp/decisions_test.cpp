// The provider's pure parts. What Google makes of their results is tested against fakecloud.

#include <gmock/gmock.h>

#include <random>
#include <regex>

#include "net/websocket.h"
#include "provider/gcp/client/refusal.h"
#include "provider/gcp/inspection.h"
#include "provider/gcp/inventory.h"
#include "provider/gcp/launch.h"
#include "provider/gcp/machine_body.h"
#include "provider/gcp/policies.h"
#include "provider/gcp/resolve.h"
#include "provider/gcp/tunnel.h"

namespace neap::provider::gcp {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Value json(std::string_view text) { return Value::parse(text).value(); }

Machine machine_of(std::string type) {
  return {.instance_types = {std::move(type)},
          .gcp = {.image = "projects/p/global/images/i",
                  .interfaces = {{.subnetwork = "projects/p/regions/r-1/subnetworks/s"}},
                  .zones = {"r-1-a"}}};
}

Desired cluster(const std::string& name = "lab") {
  const Nodeset nodes{
      .name = "c", .machine = machine_of("n2-standard-8"), .static_nodes = {"s-", 0, 1}, .dynamic_nodes = {"d-", 0, 3}};
  return {.incarnation = Incarnation("abc"),
          .spec = {.name = ClusterName(name),
                   .head = machine_of("n2-standard-2"),
                   .scheduling = {.partitions = {{.name = "q", .nodesets = {nodes}}}},
                   .gcp = {.project = "p",
                           .networks = {{.name = "n", .subnets = {{"s", "r-1", "10.0.0.0/24"}}, .has_nat = true}}}}};
}

TEST(GoogleNames, AreLegalAndNeverSharedWhateverTheClusterIsCalled) {
  const std::regex legal("[a-z]([-a-z0-9]{0,61}[a-z0-9])?");
  std::mt19937 random(7);
  std::set<std::string> clusters;
  std::set<std::string> stems;
  for (int i = 0; i < 60; ++i) {
    std::string name = i % 2 == 0 ? "9" : "same-first-twenty-letters";
    for (auto left = random() % 35; left > 0; --left) name += "aA0-_"[random() % 5];
    const Desired desired = cluster(name);
    const Group group = groups_of(desired.spec).back();
    const Batch batch{.request = {.count = 2, .token = name},
                      .spec = desired.spec,
                      .group = {.name = GroupName(fmt::format("{0}/{0}", name))}};
    for (const auto& each : {template_of(desired, desired.spec, group).name, names_in(batch).back() + "999",
                             physical_name(desired.spec.name, name)})
      EXPECT_TRUE(std::regex_match(each, legal)) << each;
    EXPECT_LE(account_id(desired.spec.name, Role::login).size(), 30U);
    clusters.insert(name);
    stems.insert(stem_of(desired.spec.name));
  }
  EXPECT_EQ(stems.size(), clusters.size());
}

TEST(GoogleMarks, ComeBackFromADescriptionAndFromLabels) {
  const Stamp stamp{ClusterName("My_Lab"), "data", {Incarnation("abc"), Deletion::keep, "12.34"}};
  EXPECT_EQ(stamp_on(object({{"description", description_of(stamp)}})), stamp);
  EXPECT_EQ(stamp_on(object({{"labels", bucket_labels({{"team", "a"}}, stamp)}})), stamp);
  EXPECT_FALSE(
      stamp_on(object({{"description", "neap is nice name=x"}, {"labels", marked_labels({}, stamp.cluster)}})));
}

TEST(GoogleGraph, EachPartNeedsWhatItNames) {
  std::map<std::string, std::set<std::string>> needs;
  for (const Part& part : parts_of(cluster())) {
    for (const auto& need : part.needs) needs[part.key.kind].insert(need.kind);
  }
  EXPECT_THAT(needs[kind::router], ElementsAre(kind::network));
  EXPECT_THAT(needs[kind::instance_template], ElementsAre(kind::account, kind::subnetwork));
  EXPECT_THAT(needs[kind::store], ElementsAre(kind::account));
  EXPECT_TRUE(needs[kind::instance].contains(kind::router) && needs[kind::instance].contains(kind::store));
}

TEST(GoogleInventory, AnotherClustersNetworkIsNeitherFoundNorTaken) {
  const Stamp theirs{ClusterName("LAB"), "n", {Incarnation("abc")}};
  const Survey survey{
      .items = {{kind::network, "projects/p/global/networks/n", object({{"description", description_of(theirs)}})}}};
  EXPECT_THAT(found_in(survey, ClusterName("lab")), IsEmpty());
  EXPECT_THAT(check_parts(parts_of(cluster()), survey, cluster()).error().cause,
              testing::HasSubstr("belongs to the cluster LAB"));
}

TEST(GoogleRefusals, TheReasonCountsAndNotTheStatus) {
  const struct {
    int status;
    const char *reason, *code;
    bool passes;
  } cases[] = {{403, "rateLimitExceeded", "throttled", true},
               {403, "quotaExceeded", "quota", false},
               {403, "accessNotConfigured", "api_disabled", false},
               {403, "other", "denied", false},
               {503, "insufficientCapacity", "no_capacity", false},
               {503, "other", "unknown_outcome", true},
               {400, "resourceInUseByAnotherResource", "in_use", false},
               {400, "invalid", "refused", false}};
  for (const auto& [status, reason, code, passes] : cases) {
    const Error error = refusal_in_reply(
        status, object({{"error", object({{"errors", list_of(object({{"reason", reason}}))}})}}), "act");
    EXPECT_EQ(error.code, code) << reason;
    EXPECT_EQ(will_pass(error), passes) << reason;
  }
  const Value short_of_quota =
      json(R"({"error":{"errors":[{"code":"VM_MIN_COUNT_NOT_REACHED"},{"code":"QUOTA_EXCEEDED"}]}})");
  EXPECT_EQ(refusal_in_operation(short_of_quota, "act").value().code, "quota");
}

TEST(GooglePolicies, OtherPeoplesBindingsAndTheEtagStay) {
  const Value policy = json(R"({"etag":"e","bindings":[{"role":"r","members":["user:a"],"condition":{"title":"theirs"}},
                                                       {"role":"old","members":["m"],"condition":{"title":"neap"}}]})");
  const Value granted = with_roles(policy, "m", {object({{"role", "r"}})});
  EXPECT_EQ(granted, json(R"({"etag":"e","bindings":[{"role":"r","members":["user:a"],"condition":{"title":"theirs"}},
                                                     {"role":"r","members":["m"]}]})"));
  EXPECT_EQ(with_roles(granted, "m", {object({{"role", "r"}})}), granted);
  EXPECT_EQ(without_members(granted, [](const std::string& member) { return member == "m"; })["bindings"],
            list_of(policy["bindings"].first()));
}

TEST(GoogleQuotas, StaticNodesMustFitAndTheOthersShould) {
  const auto severities = [](Spec spec, GcpMarket market, std::string_view quotas) {
    spec.scheduling.partitions[0].nodesets[0].machine.gcp.market = market;
    std::vector<Severity> all;
    for (const Finding& each : quota_findings(spec, "r-1", json(quotas))) all.push_back(each.severity);
    return all;
  };
  const Spec spec = cluster().spec;
  EXPECT_THAT(severities(spec, GcpMarket::standard, R"([{"metric":"N2_CPUS","limit":34.0}])"), IsEmpty());
  EXPECT_THAT(severities(spec, GcpMarket::standard, R"([{"metric":"N2_CPUS","limit":34.0,"usage":1.0}])"),
              ElementsAre(Severity::warning));
  EXPECT_THAT(
      severities(spec, GcpMarket::spot, R"([{"metric":"N2_CPUS","limit":9},{"metric":"PREEMPTIBLE_CPUS","limit":0}])"),
      ElementsAre(Severity::error));
  EXPECT_THAT(
      severities(spec, GcpMarket::spot, R"([{"metric":"N2_CPUS","limit":9},{"metric":"PREEMPTIBLE_CPUS","limit":32}])"),
      IsEmpty());
}

TEST(GoogleTemplates, TheUsersOwnReplacesTheBlueprintsMachineAndIsAdoptedOnce) {
  const Value properties = json(R"({"machineType":"c2-standard-4","labels":{"a":"b"},"disks":[{"boot":true}],
                                    "metadata":{"items":[{"key":"startup-script","value":"theirs"},{"key":"k","value":"v"}]}})");
  Machine machine = machine_of("n2-standard-2");
  machine.gcp.threads_per_core = 1;
  adopt_template(properties, machine);
  const Value body = properties_of(cluster(), machine.gcp, machine.instance_types[0], "");
  EXPECT_EQ(body["machineType"].text(), "c2-standard-4");
  EXPECT_EQ(body["disks"], properties["disks"]);
  EXPECT_FALSE(body["advancedMachineFeatures"].exists());
  EXPECT_EQ(metadata_of(machine.gcp, "ours"),
            json(R"({"items":[{"key":"k","value":"v"},{"key":"startup-script","value":"ours"}]})"));
  const Machine once = machine;
  adopt_template(properties, machine);
  EXPECT_EQ(machine, once);
}

TEST(Iap, MessagesMayArriveInAnyPieces) {
  IapStream sender;
  const std::string data(IapStream::largest_data, 'x');
  const std::string wire = net::big_endian(1, 2) + net::big_endian(3, 4) + "sid" + sender.to_message(data) +
                           net::big_endian(7, 2) + net::big_endian(0, 8) + sender.to_message(data);
  for (const std::size_t piece : {1, 7, 100000}) {
    IapStream stream;
    EXPECT_FALSE(stream.may_send());
    std::string arrived;
    for (std::size_t at = 0; at < wire.size(); at += piece)
      arrived += stream.take(std::string_view(wire).substr(at, piece)).value();
    EXPECT_EQ(arrived, data + data);
    EXPECT_TRUE(stream.may_send());
    EXPECT_EQ(stream.acknowledgement(), net::big_endian(7, 2) + net::big_endian(2 * data.size(), 8));
    EXPECT_EQ(stream.acknowledgement(), "");
  }
  EXPECT_FALSE(IapStream().take("nonsense"));
}

}  // namespace
}  // namespace neap::provider::gcp
