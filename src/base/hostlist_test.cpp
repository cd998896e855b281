#include "base/hostlist.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/testing.h"

namespace neap {
namespace {

TEST(HostlistFuzzing, AWellFormedListNamesItsProductAndADamagedOneIsReadOrRefused) {
  std::mt19937 random(4);
  for (int round = 0; round < 500; ++round) {
    std::string text = "n";
    std::size_t count = 1;
    for (auto brackets = random() % 3; brackets > 0; --brackets) {
      const auto first = random() % 120;
      const auto more = random() % 5;
      text += fmt::format("[{:0{}}-{},7]{}", first, 1 + random() % 4, first + more, random() % 2 == 0 ? "" : "-x");
      count *= more + 2;
    }
    EXPECT_EQ(expand_hostlist(text).value().size(), count) << text;

    text[random() % text.size()] = "[]-,09 \xff"[random() % 8];
    const auto names = expand_hostlist(text);
    if (!names) {
      EXPECT_EQ(names.error().code, "bad_hostlist") << text;
      continue;
    }
    const auto again = expand_hostlist(compress_hostlist(*names)).value();
    EXPECT_EQ(std::set(again.begin(), again.end()), std::set(names->begin(), names->end())) << text;
  }
}

}  // namespace
}  // namespace neap
