#include "provider/gce_shapes.h"

#include <gtest/gtest.h>

namespace neap::provider {
namespace {

TEST(GceShapes, FollowFromTheName) {
  const std::pair<std::string_view, Shape> cases[] = {
      {"c2-standard-60", {60, 2, 240 << 10}},
      {"n1-standard-1", {1, 1, 3840}},
      {"n2-highcpu-8", {8, 2, 8 << 10}},
      {"h3-standard-88", {88, 1, 352 << 10}},
      {"h4d-highmem-192-lssd", {192, 1, 1488 << 10}},
      {"e2-medium", {2, 2, 4096}},
      {"custom-4-5120", {4, 2, 5120}},
      {"g2-standard-24", {24, 2, 96 << 10, 2, "l4"}},
      {"a2-megagpu-16g", {96, 2, 1360 << 10, 16, "a100"}},
  };
  for (const auto& [type, shape] : cases) {
    EXPECT_EQ(known_shape(type).value().shape, shape) << type;
    EXPECT_FALSE(known_shape(type).value().estimated) << type;
  }
}

TEST(GceShapes, ANewFamilyIsEstimatedAndAnotherNameRefused) {
  EXPECT_TRUE(gce_shape("q9-standard-8").value().estimated);
  for (const auto* name :
       {"", "c5.large", "n2-standard", "n2-standrd-4", "n2-standard-0", "a2-highgpu-g", "n2-custom-2"})
    EXPECT_FALSE(gce_shape(name)) << name;
}

}  // namespace
}  // namespace neap::provider
