#include "agent/gpu_health.h"

#include <gmock/gmock.h>

namespace neap::agent {
namespace {

TEST(GpuCheck, ReadsTheDriversListing) {
  const std::pair<Output, std::optional<std::string>> cases[] = {
      {{.out = "0, 0\n1, [N/A]\n"}, std::nullopt},
      {{.out = "0, 0\n1, 1\n"}, "GPU 1 has had 1 uncorrected memory error"},
      {{.out = "0, 0\nWARNING: infoROM is corrupted\n"}, "nvidia-smi finds 1 of its 2 GPUs"},
      {{.out = "0, [GPU requires reset]\n1, 0\n"}, "nvidia-smi says of GPU 0: [GPU requires reset]"},
      {{.exit = {15}, .out = "GPU is\n lost"}, "nvidia-smi exits with status 15: GPU is lost"},
      {{.exit = {137, true}}, "nvidia-smi hangs"}};
  for (const auto& [listing, fault] : cases) EXPECT_EQ(fault_in_listing(listing, 2), fault) << listing.out;
}

TEST(GpuCheck, TakesOnlyAFailedTestFromDcgm) {
  const std::string passed = "| Diagnostic | Result |\n| Page Retirement/Row Remap | Pass |\n| PCIe | Skip - All |\n";
  EXPECT_EQ(fault_in_diagnosis({.out = passed}), std::nullopt);
  EXPECT_EQ(fault_in_diagnosis({.exit = {1}, .out = "Error: Failed to connect to the host engine"}), std::nullopt);
  EXPECT_EQ(fault_in_diagnosis({.exit = {226}, .out = passed + "| GPU Memory   | Fail - GPU: 0   |\n"}),
            "dcgmi diag fails its test GPU Memory (Fail - GPU: 0)");
}

}  // namespace
}  // namespace neap::agent
