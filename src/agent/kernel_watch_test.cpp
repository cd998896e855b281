#include "agent/kernel_watch.h"

#include <gmock/gmock.h>

namespace neap::agent {
namespace {

KernelSurvey surveyed(std::string after, KernelFacts next, std::vector<std::string> installed) {
  return {.after = std::move(after), .next = std::move(next), .installed = std::move(installed)};
}

TEST(KernelWatch, NamesTheStepThatCostAModule) {
  const KernelSurvey parent = surveyed("", {"5.9", {"lustre"}}, {"5.9"});
  const KernelSurvey upgraded = surveyed("up.sh", {"5.15"}, {"5.9", "5.15"});
  const std::string changed =
      "up.sh changed the kernel from 5.9 to 5.15, which lacks the lustre module that the parent had";
  const std::pair<std::vector<KernelSurvey>, std::string> cases[] = {
      {{parent, parent}, ""},
      {{parent, upgraded, surveyed("other.sh", {"5.15"}, {"5.9", "5.15"})}, changed},
      {{parent, upgraded, surveyed("mend.sh", {"5.15", {"lustre"}}, {"5.9", "5.15"})}, ""},
      // The boot loader's choice shows only after the reboot.
      {{parent, surveyed("up.sh", parent.next, {"5.9", "5.15"}), surveyed("a reboot", {"5.15"}, {"5.9", "5.15"})},
       changed},
      {{parent, surveyed("purge.sh", {"5.9"}, {"5.9"})},
       "purge.sh took from the kernel 5.9 the lustre module that the parent had"},
      {{surveyed("", {"5.9"}, {"5.9"}), surveyed("gpu.sh", {"5.9", {"nvidia"}}, {"5.9"}), upgraded},
       "up.sh changed the kernel from 5.9 to 5.15, which lacks the nvidia module that gpu.sh had brought"}};
  for (const auto& [surveys, cause] : cases) {
    std::string causes;
    for (const Error& error : lost_modules(surveys)) causes += error.cause;
    EXPECT_EQ(causes, cause);
  }
}

TEST(KernelWatch, OrdersReleasesByNumber) {
  EXPECT_TRUE(is_older_release("5.9.0-1-aws", "5.15.0-1-aws"));
  EXPECT_FALSE(is_older_release("5.14.0-503.el9", "5.14.0-70.el9"));
}

}  // namespace
}  // namespace neap::agent
