#include <gmock/gmock.h>

#include "cli/output.h"
#include "cli/scripts.h"

namespace neap::cli {
namespace {

using testing::ElementsAre;

TEST(Maps, MatchWholePartsAndTheLongestWins) {
  const std::vector<ScriptMap> maps{{"s3://bucket", "a"}, {"s3://bucket/deep/", "b"}};
  EXPECT_EQ(map_for("s3://bucket/x.sh", maps)->directory, "a");
  EXPECT_EQ(map_for("s3://bucket/deep/x.sh", maps)->directory, "b");
  EXPECT_EQ(map_for("s3://bucket-2/x.sh", maps), nullptr);
}

TEST(Findings, PointAtTheirPlaceAndCannotSteerATerminal) {
  const Finding finding{.code = "c", .message = "bad \x1b[2J", .fix = "mend it", .place = Place{"f.yaml", 3, 4}};
  EXPECT_EQ(to_text(finding, "\xc3\xa9: x"),
            "f.yaml:3:4: error: bad ?[2J\n    3 | \xc3\xa9: x\n      |    ^\n  fix: mend it\n");
}

TEST(Arguments, ACommandArrivesAsItWasTyped) {
  const auto parsed = parse_arguments({"neap", "exec", "a", "--root", "--", "echo", "[1,2]", "--json", "--", ""});
  EXPECT_THAT(parsed->command, ElementsAre("echo", "[1,2]", "--json", "--", ""));
  EXPECT_TRUE(parsed->as_root && !parsed->json);
}

}  // namespace
}  // namespace neap::cli
