#include "spec/costs.h"

#include <gmock/gmock.h>

namespace neap {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::Key;

const Prices prices{.on_demand = {{"head", 0.5}, {"a", 1}, {"b", 2}},
                    .spot = {{"a", 0.25}, {"b", 0.5}},
                    .storage = {{"gp3", 0.073}, {"gp3-iops", 0.005}, {"efs", 0.3}}};

Spec spot_cluster() {
  const Nodeset nodes{.name = "c",
                      .machine = {.instance_types = {"a", "b"}, .aws = {.root = {.size_gib = 100}, .spot = true}},
                      .static_nodes = {.count = 1},
                      .dynamic_nodes = {.count = 9}};
  return {.provider = ProviderKind::aws,
          .head = {.instance_types = {"head"}},
          .scheduling = {.partitions = {{.name = "q", .nodesets = {nodes}}}}};
}

TEST(Costs, ReckonWithTheDearestTypeAndMarket) {
  Spec spec = spot_cluster();
  EXPECT_EQ(idle_hour(prices, spec).compute.known, 1);
  EXPECT_EQ(full_hour(prices, spec).compute.known, 5.5);
  EXPECT_THAT(full_hour(prices, spec).storage.known, DoubleEq(0.1));
  spec.fallback_queues = {"q"};
  spec.scheduling.partitions[0].spare_nodes = 3;
  EXPECT_EQ(idle_hour(prices, spec).compute.known, 2);
  EXPECT_EQ(full_hour(prices, spec).compute.known, 20.5);
}

TEST(Costs, CountOnlyStorageThatNeapMakesAndNameWhatIsUnknown) {
  Spec spec = spot_cluster();
  spec.mounts = {{.name = "raid",
                  .kind = "ebs",
                  .aws = {.store = "raid", .volumes = 2},
                  .aws_store = {.type = "gp3", .size_gib = 1000, .iops = 4000}},
                 {.name = "theirs", .kind = "fsx_lustre", .aws = {.store = "theirs", .existing = "fs-1"}},
                 {.name = "files", .kind = "efs", .aws = {.store = "files"}}};
  const Estimate month = standing_hour(prices, spec).storage * hours_in_a_month;
  EXPECT_THAT(month.known, DoubleEq(2 * (73 + 5)));
  EXPECT_THAT(month.unpriced, ElementsAre("efs (size unknown; $0.30 a GiB-month)"));
  EXPECT_EQ(format_estimate(month), "at least $156.00");
  EXPECT_EQ(format_estimate(full_hour({}, spec).total()), "unknown");
  EXPECT_THAT(wanted_prices(spec).storage, ElementsAre(Key("efs"), Key("gp3"), Key("gp3-iops")));
}

TEST(Costs, AreWholeWithTheWantedPrices) {
  Spec spec = spot_cluster();
  spec.fallback_queues = {"q"};
  spec.provider = ProviderKind::gcp;
  spec.head.gcp = {.boot = {.size_gb = 50}, .accelerator_type = "nvidia-l4", .accelerators = 1};
  spec.gcp.stores = {
      {.name = "n", .kind = GcpStoreKind::nfs_server, .tier = "pd-balanced", .size_gb = 10, .server_type = "s"}};
  const Prices wanted = wanted_prices(spec);
  EXPECT_TRUE((idle_hour(wanted, spec).total() + full_hour(wanted, spec).total()).is_whole());
  EXPECT_THAT(missing_from(prices, wanted).on_demand, ElementsAre(Key("nvidia-l4"), Key("s")));
}

}  // namespace
}  // namespace neap
