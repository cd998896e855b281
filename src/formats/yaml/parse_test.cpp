#include "formats/yaml/parse.h"

#include <gmock/gmock.h>

#include "formats/yaml/scalars.h"

namespace neap::formats::yaml {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

Node tree_of(std::string_view text) {
  Report report("f.yaml");
  auto root = parse(text, report);
  for (const auto& finding : std::move(report).in_file_order()) ADD_FAILURE() << finding.message;
  return root.value_or(Node{});
}

Finding refusal_of(std::string_view text) {
  Report report("f.yaml");
  parse(text, report);
  const auto findings = std::move(report).in_file_order();
  EXPECT_EQ(findings.size(), 1) << excerpt(text);
  return findings.empty() ? Finding{} : findings.front();
}

TEST(Yaml, KeepsThePlaceOfKeysAndValues) {
  const Node root = tree_of("a: 1\né:\n  - x\n  -   y\n");
  EXPECT_EQ(root.entries.at(0).value.position, (Position{1, 4}));
  EXPECT_EQ(root.entries.at(1).position, (Position{2, 1}));
  EXPECT_EQ(root.entries.at(1).value.items.at(1).position, (Position{4, 7}));
}

TEST(Yaml, ReadsEveryEncodingAndStyleAlike) {
  const std::string texts[] = {
      "a: é😀\n",
      "---\na: é😀\n...\n",
      "# comment\r\na: é😀\r\n",
      "\xef\xbb\xbf"s + "a: é😀",
      "{\n\t\"a\":\"é😀\"\n}",
      "\xff\xfe"s + "a\0:\0 \0\xe9\0\x3d\xd8\0\xde"s,
      "a\0:\0 \0\xe9\0\x3d\xd8\0\xde"s,
      "\xfe\xff\0a\0:\0 \0\xe9\xd8\x3d\xde\0"s,
  };
  for (const auto& text : texts) {
    const Node root = tree_of(text);
    EXPECT_EQ(root.entries.at(0).key, "a");
    EXPECT_EQ(root.entries.at(0).value.text, "é😀");
  }
}

TEST(Yaml, OwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  const Node root = tree_of("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n");
  std::string seen;
  for (const auto& entry : root.entries.at(2).value.entries) seen += entry.key + entry.value.text;
  EXPECT_EQ(seen, "x3y1z2");
}

TEST(Yaml, Scalars) {
  const auto scalar = [](const std::string& text) { return tree_of("a: " + text).entries.at(0).value; };
  const std::pair<std::string, std::optional<std::int64_t>> integers[] = {
      {"12", 12},      {"-1", -1},   {"+3", 3},   {"010", 8},        {"'010'", 10},
      {"08", 8},       {"0x1F", 31}, {"0b11", 3}, {"2.9", 2},        {"1:30", 90},
      {"1_000", 1000}, {"ten", {}},  {"''", {}},  {"--1", {}},       {".inf", {}},
      {"nan", {}},     {"1:99", {}}, {"[1]", {}}, {"!!str 010", 10}, {"99999999999999999999", 1LL << 53},
  };
  for (const auto& [text, want] : integers) EXPECT_EQ(to_integer(scalar(text)), want) << text;
  for (const auto* text : {"true", "Yes", "ON", "'true'", "1"}) EXPECT_EQ(to_boolean(scalar(text)), true) << text;
  for (const auto* text : {"False", "no", "off", "\"0\""}) EXPECT_EQ(to_boolean(scalar(text)), false) << text;
  EXPECT_EQ(to_boolean(scalar("2")), std::nullopt);
  for (const auto* text : {"", "~", "null"}) EXPECT_EQ(scalar(text).kind, Kind::null) << text;
  EXPECT_EQ(scalar("'null'").kind, Kind::scalar);
}

TEST(Yaml, ReadsTheSurrogatePairsOfJson) {
  EXPECT_EQ(tree_of(R"({"a": "\"\ud83d\udc69\u00e9 \\ud83d\\udc69"})").entries.at(0).value.text,
            R"("👩é \ud83d\udc69)");
}

TEST(Yaml, ExplainsWhatItRefuses) {
  const struct {
    std::string text;
    std::string code;
    int line;
    int column;
    std::string words;
  } cases[] = {
      {"", "empty_file", 1, 1, "no settings"},
      {"# nothing\n---\n", "empty_file", 1, 1, "no settings"},
      {"a:\n\tb: 1\n", "yaml_tab", 2, 1, "tab"},
      {"a:\n  b: 1\n\tc: 1\n", "yaml_tab", 3, 1, "tab"},
      {"a: 1\nb: 2\na: 3\n", "duplicate_key", 3, 1, "line 1"},
      {"a: 1\n---\nb: 2\n", "yaml_second_document", 2, 1, "second"},
      {"a: \"x\nb: 2\n", "yaml_syntax", 1, 4, "quote"},
      {"a: \"x\nb: 2\nc: \"y\"\n", "yaml_syntax", 1, 4, "quote"},
      {"a: \"\\q\"\n", "yaml_syntax", 1, 5, "backslash"},
      {"a: [1, 2\nb: 2\n", "yaml_syntax", 1, 4, "never closed"},
      {"a: 1\nb\nc: 2\n", "yaml_syntax", 2, 1, "Key: value"},
      {"a: 1\n  b: 2\n", "yaml_syntax", 2, 3, "b does not line up with a on line 1"},
      {"a: b: c\n", "yaml_syntax", 1, 5, "colon"},
      {"a:\nb: 1\n  c: 2\n", "yaml_syntax", 2, 1, "b does not line up with c on line 3"},
      {"a:\n  b: 1\n# note\nc: 1\n  d: 2\n", "yaml_syntax", 4, 1, "c does not line up with d"},
      {"- a: 1\n b: 2\n", "yaml_syntax", 2, 2, "b does not line up with a"},
      {"a:\n    b: 1\n  c: 2\n", "yaml_syntax", 3, 3, "line up"},
      {"```yaml\na: 1\n```\n", "yaml_syntax", 1, 1, "code fence"},
      {"a:\u00a01\nb: 2\n", "yaml_syntax", 1, 3, "no-break space"},
      {"// mine\n{\"a\": 1}\n", "yaml_syntax", 1, 1, "no comment"},
      {"a: @x\n", "yaml_syntax", 1, 4, "character"},
      {"a: *\n", "yaml_syntax", 1, 4, "anchor"},
      {"a: {{ x }}\n", "yaml_syntax", 1, 5, "key"},
      {"a: !Ref x\n", "yaml_tag", 1, 4, "tag"},
      {"a: *b\n", "yaml_alias", 1, 4, "*b"},
      {"a: &a [*a]\n", "yaml_alias", 1, 8, "*a"},
      {"<<: 1\n", "yaml_alias", 1, 5, "merge"},
      {"a: 1\né: \xff\n", "not_text", 2, 4, "UTF-8"},
      {"\177ELF\2\1\1\0"s, "not_text", 1, 1, "not YAML"},
      {"\xff\xfe"s + "a\0:"s, "not_text", 1, 2, "not YAML"},
      {std::string(100'000, '['), "yaml_too_deep", 1, 66, "nested"},
      {std::string(most_bytes + 1, 'a'), "yaml_too_large", 1, 1, "larger"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(excerpt(c.text));
    const Finding finding = refusal_of(c.text);
    EXPECT_EQ(finding.code, c.code);
    EXPECT_EQ(finding.place, (Place{"f.yaml", c.line, c.column}));
    EXPECT_THAT(finding.message, HasSubstr(c.words));
    EXPECT_NE(finding.fix, "");
  }
}

TEST(Yaml, AliasesCountTowardsTheLimits) {
  std::string wide = "a0: &a0 x\n";
  std::string deep = wide;
  for (int i = 1; i < 100; ++i) {
    wide += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
    deep += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  EXPECT_EQ(refusal_of(wide).code, "yaml_too_large");
  EXPECT_EQ(refusal_of(deep).code, "yaml_too_deep");
}

}  // namespace
}  // namespace neap::formats::yaml
