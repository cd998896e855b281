#include "base/text.h"
#include "formats/testing.h"
#include "formats/toolkit/evaluator.h"
#include "formats/toolkit/functions.h"

namespace neap::formats::toolkit {
namespace {

using testing::HasSubstr;

std::string show(const Value& value) {
  std::vector<std::string> parts;
  for (const Value& item : value.items()) parts.push_back(show(item));
  for (const auto& [key, item] : value.entries()) parts.push_back(key + "=" + show(item));
  if (value.is(Kind::list)) return fmt::format("[{}]", fmt::join(parts, " "));
  if (value.is(Kind::map)) return fmt::format("{{{}}}", fmt::join(parts, " "));
  return describe(value);
}

// The value, then each finding as "code@column: message".
std::string evaluate(std::string_view text) {
  const Scope scope{.variable = [](const std::string& name) -> Result<Value> {
                      if (name == "n") return Value::of_number(4);
                      if (name == "s") return Value::of_text("añb");
                      return fail("bad_reference", "no variable", "add it");
                    },
                    .output = [](const std::string& module, const std::string& name) -> Result<Value> {
                      return name == "ip" ? Value::unknown("an address") : Value::of_text(module + "/" + name);
                    },
                    .file = [](const std::string& path) -> Result<std::string> { return "content of " + path; }};
  Report report("f");
  std::string shown = show(Evaluator(report).value_of(
      {.kind = yaml::Kind::scalar, .text = std::string(text), .text_position = Position{}}, scope));
  for (const Finding& finding : std::move(report).in_file_order())
    shown += fmt::format(" {}@{}: {}", finding.code, finding.place->column, finding.message);
  return shown;
}

TEST(Expressions, GiveWhatTerraformGives) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"$(vars.n)", "4"},
      {"n$(vars.n)-$( vars.s )", "'n4-añb'"},
      {"$(a-b.c)", "'a-b/c'"},
      {R"x(\$(a) \\$(vars.n) \\\$(b) \n ${c} $d)x", R"x('$(a) \4 \$(b) \n ${c} $d')x"},
      {"((var.n + 1))", "5"},
      {"((module.m.o))", "'m/o'"},
      {R"x(\((a)))x", "'((a))'"},
      {R"x($("a)${vars.n}$${b}\u00f1\u20ac\""))x", R"x('a)4${b}ñ€"')x"},
      {"$(1 + 2 * 3 - -4 % 3 / 2)", "7.5"},
      {R"x($("4" * 2 >= 8 && !(1 == 2) || false ? "y" : vars.absent))x", "'y'"},
      {"$({a = [1, 2,], \"b\": {c = null}\n (vars.s) = 0})", "{a=[1 2] añb=0 b={c=empty}}"},
      {"$([{a = 1}, {a = 2}][1].a)", "2"},
      {"$([{a = 1}, {a = 2}][*].a)", "[1 2]"},
      {"$([for i, x in [5, 6, 7] : i + x if x != 6])", "[5 9]"},
      {"$({for x in [1, 2, 3] : x % 2 => x...})", "{0=[2] 1=[1 3]}"},
      {"$(flatten([[1, [2]], concat([3], [4])]))", "[1 2 3 4]"},
      {"$(merge({a = 1, b = 1}, null, {b = 2}))", "{a=1 b=2}"},
      {R"x($(file(ghpc_stage("a"))))x", "'content of a'"},
      {R"x($(format("%s-%03d%%", upper("a"), max([1, 7]...))))x", "'A-007%'"},
      {R"x($(join("+", sort(distinct(split(",", replace("b;a;b", ";", ",")))))))x", "'a+b'"},
      {"$([length(vars.s), substr(vars.s, -2, 1), element([1, 2], 3), slice(range(4), 1, 3)])", "[3 'ñ' 2 [1 2]]"},
      {R"x($([lookup({}, "a", 1), coalesce(null, "", 2), try({}.a, 3), can([][0]), contains([1], 1)]))x",
       "[1 2 3 false true]"},
      {R"x($([trimsuffix(trimprefix(basename("a/xbz"), "x"), "z"), keys({k = 1}), ceil(1.2), one([9])]))x",
       "['b' ['k'] 2 9]"},
      {"at $(vm.ip)", "not known"},
      {"$(concat([1], vm.ip))", "[1 not known]"},
  };
  for (const auto& [text, shown] : cases) EXPECT_EQ(evaluate(text), shown) << text;
}

TEST(Expressions, SayWhereAndWhyTheyFail) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"ab $(vars.x)", "bad_reference@6"},
      {"$(vars.n", "it ends where ')' belongs"},
      {"$(ls /a b)", "bad_expression@9: this is not an expression: 'b)' stands where ')' belongs"},
      {"$(hostname)", "hostname is neither vars.NAME nor MODULE.OUTPUT"},
      {"$(1 / 0)", "bad_expression@5: it divides by zero"},
      {"$([1][1])", "1 is not an index from 0 to 0"},
      {"a$([1])", "a list, where text is needed"},
      {"$(lower())", "in lower(), it cannot take 0 arguments"},
      {"$(cidrsubnet(1))", "unsupported@3: neap does not implement the function cidrsubnet()"},
      {"((local.x))", "unsupported@8: neap does not implement Terraform's 'local'"},
      {R"x($("%{if a}"))x", "unsupported"},
  };
  for (const auto& [text, shown] : cases) EXPECT_THAT(evaluate(text), HasSubstr(shown)) << text;
}

TEST(Expressions, AreBounded) {
  for (const std::string_view step : {"(", "[", "-", "{a=", "1+", "a.", "\"${", "1?1:", "f(", "a[*]."}) {
    std::string text = "$(";
    for (int i = 0; i < 20'000; ++i) text += step;
    EXPECT_THAT(evaluate(text), HasSubstr("more than 64 levels")) << step;
  }
  EXPECT_THAT(evaluate("$([for a in range(999) : [for b in range(999) : range(999)]])"),
              HasSubstr("expression_too_large"));
  EXPECT_THAT(evaluate(R"x($([for a in [format("%999s", 1)] : replace(replace(a, "", a), "", a)]))x"),
              HasSubstr("expression_too_large"));
}

// Well-formed, so that it reaches the evaluator, but blind to types.
std::string random_expression(std::mt19937& random, int depth) {
  static const auto leaves = words_of(R"(0 1 -1 2.5 1e300 "" "a" "%d%s" "ñ" true null vars.n vars.s vm.ip x [] {})");
  static const auto forms =
      words_of(R"([@,@] {a=@} {(@)=@} (@+@) (@/@) (@<@) (@==@) (@&&@) !@ (@?@:@) (@)[@] (@).a (@)[*].a
                                        "a${@}" [for~x~in~@:@~if~@] {for~k,x~in~@:@=>@} F(@) F(@,@) F(@,@,@) F(@...) try(@,@))");
  static const auto functions = function_names();
  if (depth == 0 || random() % 4 == 0) return std::string(leaves[random() % leaves.size()]);
  std::string text;
  for (const char c : forms[random() % forms.size()]) {
    text += c == '@'   ? random_expression(random, depth - 1)
            : c == 'F' ? std::string(functions[random() % functions.size()])
                       : std::string(1, c == '~' ? ' ' : c);
  }
  return text;
}

TEST(Expressions, AnyTextGivesAValueOrOneError) {
  std::mt19937 random(1);
  int values = 0;
  for (int round = 0; round < 6000; ++round) {
    std::string text = fmt::format("$({})", random_expression(random, 3));
    const bool is_damaged = round % 3 == 0;
    if (is_damaged) text[random() % text.size()] = "\"\\$(){}[].,\xff"[random() % 12];
    const std::string shown = evaluate(text);
    EXPECT_TRUE(is_damaged || !shown.contains("this is not an expression")) << text << " gives " << shown;
    EXPECT_TRUE(!shown.contains(" bad_") || shown.starts_with("not known ")) << text << " gives " << shown;
    values += shown.starts_with("not known") ? 0 : 1;
  }
  EXPECT_GT(values, 1000);
}

}  // namespace
}  // namespace neap::formats::toolkit
