#include "formats/price_file.h"

#include "formats/testing.h"

namespace neap::formats {
namespace {

constexpr auto sample =
    "OnDemand:\n  c5.large: 0.085\n  t3.micro: 0\nSpot: {c5.large: '0.03'}\nStorage:\n  gp3: 0.08\n";

TEST(PriceFile, IsYamlOrJson) {
  const PriceFile file = read_price_file("p", sample);
  EXPECT_THAT(file.findings, testing::IsEmpty());
  EXPECT_EQ(file.prices, (Prices{{{"c5.large", 0.085}, {"t3.micro", 0}}, {{"c5.large", 0.03}}, {{"gp3", 0.08}}}));
  EXPECT_EQ(read_price_file("p", "{\"Spot\": {\"a\": 2}}\r\n").prices, (Prices{.spot = {{"a", 2}}}));
}

TEST(PriceFile, NamesThePlaceOfEachMistake) {
  const struct {
    const char* content;
    const char* code;
    int line;
  } cases[] = {{"Spot:\n  a: $1\n", "bad_value", 2},
               {"Spot:\n  a: -1\n", "bad_value", 2},
               {"Spot:\n  a: 1\n  b:\n", "bad_value", 3},
               {"Spot:\n  a: .inf\n", "bad_value", 2},
               {"Spot: [a]\n", "wrong_type", 1},
               {"Spot:\nOndemand: {a: 1}\n", "unknown_key", 2},
               {"a,1\nb,2\n", "no_prices", 1}};
  for (const auto& [content, code, line] : cases) {
    const auto findings = read_price_file("p", content).findings;
    ASSERT_EQ(findings.size(), 1U) << content;
    EXPECT_EQ(findings[0].code, code) << content;
    EXPECT_EQ(findings[0].place->line, line) << content;
  }
}

TEST(PriceFile, GivesPricesOrAnError) {
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    const std::string content = i == 0 ? "" : mutated(sample, random);
    const PriceFile file = read_price_file("p", content);
    EXPECT_TRUE(has_errors(file.findings) || !file.prices.empty()) << content;
  }
}

}  // namespace
}  // namespace neap::formats
