#include <gmock/gmock.h>

#include "agent/managed_block.h"
#include "agent/services.h"

namespace neap::agent {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

TEST(ManagedBlock, ReplacesOnlyItsOwnLines) {
  const std::string once = with_block("theirs\n\nmore", "old\n", Position::first);
  EXPECT_THAT(once, EndsWith("old\n# END neap\ntheirs\n\nmore\n"));
  EXPECT_EQ(with_block(once, "old\n", Position::first), once);
  EXPECT_EQ(with_block("above\n" + once, "new\n", Position::first),
            with_block("above\ntheirs\n\nmore", "new\n", Position::first));
  EXPECT_THAT(with_block(once, "new\n", Position::last), StartsWith("theirs\n"));
}

TEST(ManagedBlock, LosesNoLineWhenItsEndMarkIsGone) {
  std::string damaged = with_block("theirs\n", "", Position::first);
  damaged.erase(damaged.find("# END"), std::string_view("# END neap\n").size());
  EXPECT_THAT(with_block(damaged, "new\n", Position::first), HasSubstr("theirs\n"));
}

TEST(HostsBlock, GivesEveryNameOneLine) {
  const std::vector all{NodeName("a"), NodeName("b")};
  EXPECT_EQ(hosts_block({{all[1], Address("10.0.0.9")}}, all), "10.0.0.9 b\n255.255.255.255 a\n");
}

TEST(Services, ReadTheKernelAndTheLogs) {
  const auto* table = "sl local rem st\n 0: 00000000:1AA4 00000000:0000 0A\n 1: 04004D0A:0016 0A004D0A:9000 01\n";
  EXPECT_TRUE(lists_listener(table, 6820));
  EXPECT_FALSE(lists_listener(table, 22));
  EXPECT_EQ(complaint_in("start\nerror: a\nstart\nerror: a\nfatal: b\nbye\n"), "error: a\nfatal: b");
  EXPECT_EQ(complaint_in("1\n2\n3\n4\n5\n"), "2\n3\n4\n5");
}

}  // namespace
}  // namespace neap::agent
