#include "provider/gcp/price_list.h"

#include <gmock/gmock.h>

namespace neap::provider::gcp {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pair;

Value sku(const char* description, int cents, const char* usage = "OnDemand", const char* unit = "h",
          const char* region = "r") {
  const auto tier = [](int of) {
    return object({{"unitPrice", object({{"units", large(of / 100)}, {"nanos", of % 100 * 10'000'000}})}});
  };
  const Value expression = object({{"usageUnit", unit}, {"tieredRates", Value::List{tier(0), tier(cents)}}});
  return object({{"description", description},
                 {"serviceRegions", list_of(region)},
                 {"category", object({{"usageType", usage}})},
                 {"pricingInfo", list_of(object({{"pricingExpression", expression}}))}});
}

auto priced(const char* name, double dollars) { return Pair(name, DoubleNear(dollars, 1e-9)); }

TEST(Skus, AddUpToTheTypesThatTheyDescribeAndNoOthers) {
  const Value::List skus{
      sku("N2D AMD Instance Core running in Americas", 3),
      sku("N2D AMD Instance Ram running in Americas", 1),
      sku("N2D AMD Instance Core running in Paris", 90, "OnDemand", "h", "elsewhere"),
      sku("N2D AMD Sole Tenancy Instance Core running in Americas", 90),
      sku("N2D AMD Instance Core running in Americas", 90, "Commit1Yr"),
      sku("Spot Preemptible N2D AMD Instance Core running in Americas", 2, "Preemptible"),
      sku("Spot Preemptible N2D AMD Instance Ram running in Americas", 1, "Preemptible"),
      sku("N2 Instance Core running in Americas", 4),
      sku("A2 Instance Core running in Americas", 1),
      sku("A2 Instance Ram running in Americas", 1),
      sku("Nvidia Tesla A100 GPU running in Americas", 293),
      sku("Nvidia Tesla T4 GPU attached to Spot Preemptible VMs running in Americas", 11, "Preemptible"),
      sku("SSD backed PD Capacity", 17, "OnDemand", "GiBy.mo"),
      sku("Regional SSD backed PD Capacity", 34, "OnDemand", "GiBy.mo"),
      sku("Filestore Capacity Basic HDD (Standard) Iowa", 16, "OnDemand", "GiBy.mo")};
  const Prices wanted{
      .on_demand = {{"n2d-standard-2", 0}, {"n2-standard-2", 0}, {"a2-highgpu-2g", 0}, {"a2-ultragpu-1g", 0}},
      .spot = {{"n2d-standard-2", 0}, {"nvidia-tesla-t4", 0}},
      .storage = {{"pd-ssd", 0}, {"filestore-basic-hdd", 0}, {"filestore-basic-ssd", 0}, {"bucket", 0}}};
  Prices prices;
  add_from_skus(skus, "r", wanted, prices);
  EXPECT_THAT(prices.on_demand,
              ElementsAre(priced("a2-highgpu-2g", 0.24 + 1.70 + 5.86), priced("n2d-standard-2", 0.14)));
  EXPECT_THAT(prices.spot, ElementsAre(priced("n2d-standard-2", 0.12), priced("nvidia-tesla-t4", 0.11)));
  EXPECT_THAT(prices.storage, ElementsAre(priced("filestore-basic-hdd", 0.16), priced("pd-ssd", 0.17)));
}

}  // namespace
}  // namespace neap::provider::gcp
