// What every provider promises. It needs a cluster named test with the nodeset q/c, on the provider that PROVIDER
// names.

#include <gmock/gmock.h>

#include "base/testing.h"
#include "provider/provider.h"

namespace neap::provider {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Location location() {
  return {.provider = parse_provider(environment_variable("PROVIDER").value()).value(),
          .home = environment_variable("NEAP_HOME").value()};
}

Cluster open(const std::string& name = "test") { return open_cluster(location(), ClusterName(name)).value(); }

std::map<InstanceId, Instance> listed(Cluster& cluster, std::span<const InstanceId> known) {
  std::map<InstanceId, Instance> all;
  const auto instances = cluster.instances->list(known).value();
  for (const auto& instance : instances) all[instance.id] = instance;
  return all;
}

TEST(Contract, TheStoreKeepsBytesAndSwapsOnlyWhatWasRead) {
  const Cluster cluster = open();
  ObjectStore& store = *cluster.store;
  const std::string bytes("a\0\xff", 3);
  const std::string key = "contract/a b+%/c";
  EXPECT_FALSE(store.get(key).value());
  const auto first = store.put_if(key, bytes, {}).value();
  ASSERT_TRUE(first);
  EXPECT_EQ(store.get(key).value()->content, bytes);
  EXPECT_FALSE(store.put_if(key, "late", {}).value());
  EXPECT_TRUE(store.put_if(key, "second", *first).value());
  EXPECT_FALSE(store.put_if(key, "stale", *first).value());
  for (const auto* other : {"contract/z", "contract/y", "contracts/x"}) ASSERT_OK(store.put(other, ""));
  EXPECT_THAT(store.list("contract").value(), ElementsAre(key, "contract/y", "contract/z"));
  for (int again = 0; again < 2; ++again) ASSERT_OK(store.remove(key));
  EXPECT_FALSE(store.get(key).value());
}

TEST(Contract, AClusterThatDoesNotExistIsEmpty) {
  const Cluster absent = open("tes");
  EXPECT_FALSE(absent.store->get(store_key::desired).value());
  EXPECT_FALSE(absent.store->put("a", "b"));
  EXPECT_THAT(absent.resources->find().value(), IsEmpty());
  EXPECT_THAT(absent.instances->list({}).value(), IsEmpty());
  EXPECT_THAT(list_clusters(location()).value(), ElementsAre(ClusterName("test")));
}

TEST(Contract, ATokenLaunchesOnceAndTerminatingIsRepeatable) {
  Cluster cluster = open();
  const LaunchRequest request{
      .group = GroupName("q/c"),
      .count = 3,
      .token = "contract",
      .boot = {
          .provider = location().provider, .controller = Address("10.77.0.3"), .fingerprint = std::string(64, 'a')}};
  const LaunchOutcome outcome = cluster.instances->launch(request).value();
  ASSERT_EQ(outcome.launched.size(), 3U) << outcome.refusal.value_or(Error{}).cause;
  EXPECT_EQ(cluster.instances->launch(request).value(), outcome);

  std::set<Address> addresses;
  for (const auto& [id, instance] : listed(cluster, outcome.launched)) {
    EXPECT_EQ(instance.group, std::ranges::count(outcome.launched, id) > 0 ? request.group : head_group);
    EXPECT_EQ(instance.state, InstanceState::running);
    EXPECT_LT(std::chrono::abs(now() - instance.launched), 1h);
    addresses.insert(instance.address);
  }
  EXPECT_EQ(addresses.size(), 4U);
  EXPECT_EQ(std::ranges::count(cluster.resources->find().value(), Nature::node, &Found::nature), 3);
  ASSERT_OK(cluster.instances->console_output(outcome.launched[0]));

  auto doomed = outcome.launched;
  doomed.emplace_back("i-00000000000000000");
  for (int again = 0; again < 2; ++again) ASSERT_OK(cluster.instances->terminate(doomed));
  for (const auto& id : outcome.launched)
    EXPECT_EQ(listed(cluster, outcome.launched).at(id).state, InstanceState::terminated);
}

TEST(Contract, WhatIsFoundIsTheGraph) {
  const Cluster cluster = open();
  const Desired desired = decode<Desired>(cluster.store->get(store_key::desired).value()->content).value();
  EXPECT_EQ(cluster.resources->resolve(desired.spec, desired.spec).value(), desired.spec);
  std::map<ResourceKey, Marks> wanted;
  std::map<ResourceKey, Marks> found;
  for (const auto& resource : cluster.resources->graph(desired)) {
    for (const auto& need : resource.needs) EXPECT_TRUE(wanted.contains(need)) << need.kind;
    wanted[resource.key] = resource.marks;
  }
  const auto all = cluster.resources->find().value();
  for (const auto& each : all) {
    if (each.nature != Nature::node) found[each.key] = each.marks;
    EXPECT_LE(each.stage, std::ranges::find(all, head_resource, &Found::key)->stage);
    EXPECT_GE(each.stage, std::ranges::find(all, store_resource, &Found::key)->stage);
  }
  EXPECT_EQ(found, wanted);
  EXPECT_TRUE(found.contains(volume_resource));
}

TEST(Contract, TheCatalogueKnowsShapes) {
  const Cluster cluster = open();
  EXPECT_EQ(cluster.catalogue->shapes_of({"g4dn.xlarge", "c5.large"}).value().at("g4dn.xlarge"),
            (Shape{4, 2, 16384, 1, "t4"}));
  EXPECT_FALSE(cluster.catalogue->shapes_of({"c5.large", "nonsense"}));
}

}  // namespace
}  // namespace neap::provider
