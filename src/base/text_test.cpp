#include "base/text.h"

#include <gmock/gmock.h>

#include <random>

#include "base/hostlist.h"
#include "base/process.h"
#include "base/testing.h"

namespace neap {
namespace {

using testing::ElementsAre;

std::string random_text(std::mt19937& random, std::string_view alphabet, std::size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

TEST(Text, SplitsAndTrims) {
  EXPECT_THAT(split("a,,b", ','), ElementsAre("a", "", "b"));
  EXPECT_THAT(lines_of("a\r\n\nb\n"), ElementsAre("a", "b"));
  EXPECT_THAT(words_of("  a \t b\n"), ElementsAre("a", "b"));
  EXPECT_EQ(last_lines("a\nb\nc\n", 2), "b\nc");
  EXPECT_EQ(last_lines("a", 2), "a");
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const auto* bad : {"", "1x", " 1", "99999999999999999999"}) EXPECT_EQ(parse_integer(bad), std::nullopt) << bad;
}

TEST(Text, FormatsTimes) {
  EXPECT_EQ(format_duration(1ms), "0.0 s");
  EXPECT_EQ(format_duration(2500ms), "2.5 s");
  EXPECT_EQ(format_duration(35min), "35 min");
  EXPECT_EQ(format_time(Time(86400s + 5ms)), "1970-01-02T00:00:00.005Z");
}

TEST(ShellQuote, ARealShellReadsBackEveryWord) {
  std::mt19937 random(1);
  std::vector<std::string> argv{"printf", "%s\\0"};
  std::string expected;
  for (int i = 0; i < 300; ++i) {
    argv.push_back(random_text(random, "ab '\"\\$`()\n\t*?[]{}~#!;&|<>=-\xc3", 8));
    expected += argv.back() + '\0';
  }
  EXPECT_EQ(output_of({.argv = {"sh", "-c", shell_command(argv)}}, 60s), expected);
}

TEST(Hostlist, Expands) {
  EXPECT_THAT(*expand_hostlist("a-[1-2,7],b,c[08-10]"), ElementsAre("a-1", "a-2", "a-7", "b", "c08", "c09", "c10"));
  EXPECT_THAT(*expand_hostlist("r[1-2]n[1-2]"), ElementsAre("r1n1", "r1n2", "r2n1", "r2n2"));
  for (const auto* bad : {"a[1", "a]", "a[]", "a[2-1]", "a[1-2-3]", "a[x]", "a[1-99999999999]", "a[1-2000]b[1-2000]"}) {
    EXPECT_FALSE(expand_hostlist(bad)) << bad;
  }
}

TEST(Hostlist, CompressingLosesNothing) {
  EXPECT_EQ(compress_hostlist(std::vector<std::string>{"q-10", "head", "q-2", "q-1", "q-2", "r-1"}),
            "head,q-[1-2,10],r-1");
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::set<std::string> names;
    while (names.size() < 12) names.insert("n" + random_text(random, "-0019", 4));
    const auto again = expand_hostlist(compress_hostlist(std::vector(names.begin(), names.end())));
    ASSERT_OK(again);
    EXPECT_THAT(*again, testing::UnorderedElementsAreArray(names));
  }
}

TEST(Hostlist, AnyTextGivesNamesOrAnError) {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    const auto names = expand_hostlist(random_text(random, "a[]-,012", 10));
    EXPECT_TRUE(names ? std::ranges::none_of(*names, &std::string::empty) : names.error().code == "bad_hostlist");
  }
}

}  // namespace
}  // namespace neap
