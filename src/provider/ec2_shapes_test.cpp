#include "provider/ec2_shapes.h"

#include <gtest/gtest.h>

namespace neap::provider {
namespace {

constexpr int gib = 1024;

struct Case {
  const char* type;
  Shape shape;
};

void expect_shapes(std::initializer_list<Case> cases, bool estimated) {
  for (const Case& c : cases) {
    const auto found = ec2_shape(c.type);
    ASSERT_TRUE(found) << c.type;
    EXPECT_EQ(found->shape, c.shape) << c.type;
    EXPECT_EQ(found->estimated, estimated) << c.type;
  }
}

TEST(Ec2Shape, FollowsFromFamilyAndSize) {
  expect_shapes({{"c5.xlarge", {4, 2, 8 * gib}},
                 {"c5n.large", {2, 2, 5376}},
                 {"c7g.medium", {1, 1, 2 * gib}},
                 {"m6i.metal", {128, 2, 512 * gib}},
                 {"m7i.metal-24xl", {96, 2, 384 * gib}},
                 {"m7i-flex.large", {2, 2, 8 * gib}},
                 {"r7a.4xlarge", {16, 1, 128 * gib}},
                 {"x2iedn.32xlarge", {128, 2, 4096 * gib}}},
                false);
}

TEST(Ec2Shape, KnowsTheExceptions) {
  expect_shapes({{"t2.micro", {1, 1, gib}},
                 {"t3.nano", {2, 2, gib / 2}},
                 {"t4g.small", {2, 1, 2 * gib}},
                 {"c4.8xlarge", {36, 2, 60 * gib}},
                 {"c5n.18xlarge", {72, 2, 192 * gib}},
                 {"hpc7a.12xlarge", {24, 1, 768 * gib}}},
                false);
}

TEST(Ec2Shape, CountsWholeNvidiaGpus) {
  expect_shapes({{"g4dn.12xlarge", {48, 2, 192 * gib, 4, "t4"}},
                 {"g4dn.metal", {96, 2, 384 * gib, 8, "t4"}},
                 {"g5.16xlarge", {64, 2, 256 * gib, 1, "a10g"}},
                 {"g5.24xlarge", {96, 2, 384 * gib, 4, "a10g"}},
                 {"p3.8xlarge", {32, 2, 244 * gib, 4, "v100"}},
                 {"p5.4xlarge", {16, 2, 256 * gib, 1, "h100"}},
                 {"p5.48xlarge", {192, 2, 2048 * gib, 8, "h100"}},
                 {"g4ad.xlarge", {4, 2, 16 * gib}},
                 {"trn1.32xlarge", {128, 2, 512 * gib}}},
                false);
}

TEST(Ec2Shape, EstimatesWhatItDoesNotKnow) {
  expect_shapes({{"hpc5a.48xlarge", {96, 1, 384 * gib}},
                 {"c9z.large", {2, 2, 4 * gib}},
                 {"r9g.xlarge", {4, 1, 32 * gib}},
                 {"c5.medium", {1, 1, 2 * gib}},
                 {"c5.48xlarge", {192, 2, 384 * gib}}},
                true);
}

TEST(Ec2Shape, RefusesOtherText) {
  for (const char* text : {"", ".", "c5", "c5.", ".large", "c5.huge", "C5.large", "5c.large", "big.large", "c5.0xlarge",
                           "c5.-2xlarge", "c5.99999999999xlarge", "c5.metal-xl", "db.r5.large", "n2-standard-2"}) {
    EXPECT_FALSE(ec2_shape(text)) << text;
  }
}

}  // namespace
}  // namespace neap::provider
