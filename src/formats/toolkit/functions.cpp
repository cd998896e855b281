#include "formats/toolkit/functions.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "formats/spelling.h"

namespace neap::formats::toolkit {
namespace {

using List = Value::List;
using Arguments = const List&;

Value text(std::string_view content) { return Value::of_text(std::string(content)); }

Result<Value> finite(double number) {
  if (!std::isfinite(number)) return bad_expression("the result is not a finite number");
  return Value::of_number(number);
}

// From 0 to `most`.
Result<std::size_t> index_from(const Value& value, std::size_t most) {
  const double number = NEAP_TRY(require(value, Kind::number)).number();
  if (number >= 0 && number <= static_cast<double>(most) && number == std::floor(number))
    return static_cast<std::size_t>(number);
  return bad_expression(fmt::format("{} is not an index from 0 to {}", describe(value), most));
}

Result<std::vector<std::string>> texts_in(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& item : list.items()) texts.push_back(NEAP_TRY(require(item, Kind::text)).text());
  return texts;
}

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  for (std::size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
    while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;
    characters.push_back(text.substr(begin, end - begin));
  }
  return characters;
}

Result<std::vector<std::string_view>> pieces_of(std::string_view whole, std::string_view separator) {
  if (whole.size() * sizeof(std::string_view) > 4 * heaviest_value) return too_large();
  if (separator.empty()) return characters_of(whole);
  std::vector<std::string_view> pieces;
  for (auto end = whole.find(separator); end != std::string_view::npos; end = whole.find(separator)) {
    pieces.push_back(whole.substr(0, end));
    whole.remove_prefix(end + separator.size());
  }
  pieces.push_back(whole);
  return pieces;
}

template <class Pieces>
Result<Value> joined(const Pieces& pieces, const std::string& separator) {
  if (pieces.size() * separator.size() > heaviest_value) return too_large();
  return text(fmt::format("{}", fmt::join(pieces, separator)));
}

Result<Value> split_text(Arguments all) {
  const auto pieces = NEAP_TRY(pieces_of(all[1].text(), all[0].text()));
  if (pieces.size() * text("").weight() > heaviest_value) return too_large();
  List items;
  std::ranges::transform(pieces, std::back_inserter(items), text);
  return Value::of_list(std::move(items));
}

Result<Value> replace(Arguments all) {
  const std::string& wanted = all[1].text();
  if (wanted.size() > 1 && wanted.starts_with('/') && wanted.ends_with('/'))
    return fail("unsupported", "replace() with a regular expression");
  return joined(NEAP_TRY(pieces_of(all[0].text(), wanted)), all[2].text());
}

// %s, %d and %v, with a width that may be padded with zeros.
Result<Value> format(Arguments all) {
  std::string result;
  std::size_t next = 1;
  for (std::string_view rest = all[0].text(); !rest.empty();) {
    const std::size_t mark = std::min(rest.find('%'), rest.size());
    result += rest.substr(0, mark);
    if (mark == rest.size()) break;
    const std::size_t verb = rest.find_first_not_of("0123456789", mark + 1);
    const auto width = rest.substr(mark + 1, verb - mark - 1);
    if (verb == std::string_view::npos || width.size() > 3 || !std::string_view("%sdv").contains(rest[verb]))
      return fail("unsupported", "format() with a verb other than %s, %d and %v");
    std::string piece = "%";
    if (rest[verb] != '%') {
      if (next == all.size()) return bad_expression("it has too few values for its format");
      if (rest[verb] == 'd') NEAP_TRY(require(all[next], Kind::number));
      piece = NEAP_TRY(require(all[next++], Kind::text)).text();
    }
    const auto least = static_cast<std::size_t>(parse_integer(width).value_or(0));
    result += std::string(least - std::min(least, piece.size()), width.starts_with('0') ? '0' : ' ') + piece;
    if (result.size() > heaviest_value) return too_large();
    rest.remove_prefix(verb + 1);
  }
  if (next < all.size()) return bad_expression("it has too many values for its format");
  return text(result);
}

Result<Value> substring(Arguments all) {
  const auto characters = NEAP_TRY(pieces_of(all[0].text(), ""));
  const auto size = static_cast<double>(characters.size());
  const double begin = std::clamp(all[1].number() + (all[1].number() < 0 ? size : 0), 0.0, size);
  const double count = all[2].number() < 0 ? size - begin : std::min(all[2].number(), size - begin);
  return joined(std::span(characters).subspan(static_cast<std::size_t>(begin), static_cast<std::size_t>(count)), "");
}

Result<Value> concatenate(Arguments all) {
  List items;
  // An unknown list becomes an unknown item, so that the rest can still be used.
  for (const Value& list : all) {
    if (list.is(Kind::unknown)) items.push_back(list);
    items.insert(items.end(), list.items().begin(), list.items().end());
  }
  return Value::of_list(std::move(items));
}

Result<Value> merge(Arguments all) {
  Value::Map merged;
  for (const Value& map : all) {
    if (map.is(Kind::unknown)) return map;
    if (!map.is(Kind::null)) NEAP_TRY(require(map, Kind::map));
    for (const auto& [key, value] : map.entries()) merged[key] = value;
  }
  return Value::of_map(std::move(merged));
}

Result<Value> length(Arguments all) {
  const Value& value = all[0];
  if (value.is(Kind::list) || value.is(Kind::map))
    return Value::of_number(static_cast<double>(value.items().size() + value.entries().size()));
  const auto starts_character = [](char c) { return (c & 0xc0) != 0x80; };
  const Value spelt = NEAP_TRY(require(value, Kind::text));
  return Value::of_number(static_cast<double>(std::ranges::count_if(spelt.text(), starts_character)));
}

Result<Value> range(Arguments all) {
  constexpr std::size_t terraform_most = 1024;
  const double first = all.size() > 1 ? all[0].number() : 0;
  const double end = all[all.size() > 1 ? 1 : 0].number();
  const double step = all.size() > 2 ? all[2].number() : std::copysign(1, end - first);
  List numbers;
  for (double each = first; step < 0 ? each > end : each < end; each = first + step * double(numbers.size())) {
    if (numbers.size() == terraform_most)
      return bad_expression(fmt::format("it gives over {} numbers", terraform_most));
    numbers.push_back(Value::of_number(each));
  }
  return Value::of_list(std::move(numbers));
}

Result<Value> slice(Arguments all) {
  const List& items = all[0].items();
  const std::size_t end = NEAP_TRY(index_from(all[2], items.size()));
  const std::size_t begin = NEAP_TRY(index_from(all[1], end));
  const auto part = std::span(items).subspan(begin, end - begin);
  return Value::of_list({part.begin(), part.end()});
}

Result<Value> distinct(Arguments all) {
  std::set<std::string> seen;
  List kept;
  for (const Value& item : all[0].items()) {
    const auto spelt = convert(item, Kind::text);
    if (!spelt) return fail("unsupported", "distinct() of lists or maps");
    if (seen.insert(spelt->text()).second) kept.push_back(item);
  }
  return Value::of_list(std::move(kept));
}

Result<Value> sorted(Arguments all) {
  auto texts = NEAP_TRY(texts_in(all[0]));
  std::ranges::sort(texts);
  List items;
  std::ranges::transform(texts, std::back_inserter(items), text);
  return Value::of_list(std::move(items));
}

bool is_blank(const Value& value) { return value.is(Kind::null) || value == text(""); }

Result<Value> coalesce(Arguments all) {
  const auto found = std::ranges::find_if_not(all, is_blank);
  if (found == all.end()) return bad_expression("all its arguments are empty");
  return *found;
}

Result<Value> compact(Arguments all) {
  List items = all[0].items();
  std::erase_if(items, is_blank);
  return Value::of_list(std::move(items));
}

Value keys_or_values(const Value& map, bool keys) {
  List items;
  for (const auto& [key, value] : map.entries()) items.push_back(keys ? text(key) : value);
  return Value::of_list(std::move(items));
}

Result<Value> lookup(Arguments all) {
  return all.size() > 2 && !all[0].entries().contains(all[1].text()) ? all[2] : element_of(all[0], all[1]);
}

Result<Value> element(Arguments all) {
  const auto size = static_cast<double>(all[0].items().size());
  return element_of(all[0], Value::of_number(size == 0 ? 0 : std::fmod(all[1].number(), size)));
}

Result<Value> one(Arguments all) {
  if (all[0].items().size() > 1) return bad_expression("the list has more than one item");
  return all[0].items().empty() ? Value() : all[0].items()[0];
}

Result<Value> upper(Arguments all) {
  std::string result = all[0].text();
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return text(result);
}

Result<Value> trim_prefix(Arguments all) {
  return text(all[0].text().substr(all[0].text().starts_with(all[1].text()) ? all[1].text().size() : 0));
}

Result<Value> trim_suffix(Arguments all) {
  const std::string& whole = all[0].text();
  return text(whole.substr(0, whole.size() - (whole.ends_with(all[1].text()) ? all[1].text().size() : 0)));
}

Result<Value> same(Arguments all) { return all[0]; }

struct Function {
  std::string_view name;
  // A letter for each: text, number, flag, list, map or any. Those after | may be left out; * repeats the last.
  std::string_view parameters;
  Result<Value> (*run)(Arguments);
  bool passes_unknowns = false;  // it only moves values about
};

using Outcome = Result<Value>;

constexpr Function functions[] = {
    {"abs", "n", [](Arguments all) { return finite(std::abs(all[0].number())); }},
    {"basename", "t",
     [](Arguments all) -> Outcome { return text(all[0].text().substr(all[0].text().rfind('/') + 1)); }},
    {"ceil", "n", [](Arguments all) { return finite(std::ceil(all[0].number())); }},
    {"coalesce", "a*", coalesce},
    {"compact", "l", compact},
    {"concat", "l*", concatenate, true},
    {"contains", "la",
     [](Arguments all) -> Outcome { return Value::of_flag(std::ranges::count(all[0].items(), all[1]) > 0); }},
    {"distinct", "l", distinct},
    {"element", "ln", element},
    {"endswith", "tt", [](Arguments all) -> Outcome { return Value::of_flag(all[0].text().ends_with(all[1].text())); }},
    {"flatten", "l",
     [](Arguments all) -> Outcome { return all[0].is(Kind::unknown) ? all[0] : Value::of_list(flattened(all)); }, true},
    {"floor", "n", [](Arguments all) { return finite(std::floor(all[0].number())); }},
    {"format", "t|a*", format},
    // neap reads the file where it is, so there is nothing to copy.
    {"ghpc_stage", "t", same},
    {"join", "tl", [](Arguments all) -> Outcome { return joined(NEAP_TRY(texts_in(all[1])), all[0].text()); }},
    {"keys", "m", [](Arguments all) -> Outcome { return keys_or_values(all[0], true); }},
    {"length", "a", length},
    {"lookup", "mt|a", lookup},
    {"lower", "t", [](Arguments all) -> Outcome { return text(lower_case(all[0].text())); }},
    {"max", "n*", [](Arguments all) -> Outcome { return std::ranges::max(all, {}, &Value::number); }},
    {"merge", "|a*", merge, true},
    {"min", "n*", [](Arguments all) -> Outcome { return std::ranges::min(all, {}, &Value::number); }},
    {"one", "l", one},
    {"range", "n|nn", range},
    {"replace", "ttt", replace},
    {"slice", "lnn", slice},
    {"sort", "l", sorted},
    {"split", "tt", split_text},
    {"startswith", "tt",
     [](Arguments all) -> Outcome { return Value::of_flag(all[0].text().starts_with(all[1].text())); }},
    {"substr", "tnn", substring},
    {"tobool", "f", same},
    {"tolist", "l", same, true},
    {"tomap", "m", same, true},
    {"tonumber", "n", same},
    {"toset", "l", distinct},
    {"tostring", "t", same},
    {"trimprefix", "tt", trim_prefix},
    {"trimspace", "t", [](Arguments all) -> Outcome { return text(trim(all[0].text())); }},
    {"trimsuffix", "tt", trim_suffix},
    {"upper", "t", upper},
    {"values", "m", [](Arguments all) -> Outcome { return keys_or_values(all[0], false); }},
};

Result<> fit_arguments(std::string_view parameters, List& arguments) {
  static const std::map<char, Kind> kinds{
      {'t', Kind::text}, {'n', Kind::number}, {'f', Kind::flag}, {'l', Kind::list}, {'m', Kind::map}};
  std::string letters(parameters);
  std::erase_if(letters, [](char c) { return c == '|' || c == '*'; });
  const std::size_t least = std::min(parameters.find('|'), letters.size());
  if (arguments.size() < least || (arguments.size() > letters.size() && !parameters.ends_with('*')))
    return bad_expression(fmt::format("it cannot take {}", counted(arguments.size(), "argument")));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto kind = kinds.find(letters[std::min(i, letters.size() - 1)]);
    if (kind != kinds.end()) arguments[i] = NEAP_TRY(require(arguments[i], kind->second));
  }
  return {};
}

Result<Value> calculate(std::string_view sign, double a, double b) {
  if (sign == "+") return finite(a + b);
  if (sign == "-") return finite(a - b);
  if (sign == "*") return finite(a * b);
  if (sign == "/" || sign == "%") {
    if (b == 0) return bad_expression("it divides by zero");
    return finite(sign == "/" ? a / b : std::fmod(a, b));
  }
  if (sign == "&&") return Value::of_flag(a != 0 && b != 0);
  if (sign == "||") return Value::of_flag(a != 0 || b != 0);
  return Value::of_flag((sign.contains('<') && a < b) || (sign.contains('>') && a > b) ||
                        (sign.contains('=') && a == b));
}

}  // namespace

Failure bad_expression(std::string cause, std::string fix) {
  return fail("bad_expression", std::move(cause), std::move(fix));
}

Failure too_large() {
  return fail("expression_too_large", "the blueprint's expressions give more, or nest deeper, than any cluster needs",
              "look for values that repeat each other, and write them out once");
}

Result<Value> require(const Value& value, Kind kind) {
  const auto converted = convert(value, kind);
  if (converted && !value.is(Kind::null)) return *converted;
  return bad_expression(fmt::format("a value is {}, where {} is needed", describe(value), describe(kind)));
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(functions, std::back_inserter(names), &Function::name);
  return names;
}

Result<Value> call_function(std::string_view name, List arguments) {
  const Function& function = *std::ranges::find(functions, name, &Function::name);
  const auto attempt = [&]() -> Result<Value> {
    NEAP_TRY(fit_arguments(function.parameters, arguments));
    for (const Value& argument : arguments) {
      if (const Value* unknown = unknown_in(argument); unknown != nullptr && !function.passes_unknowns) return *unknown;
    }
    return function.run(arguments);
  };
  auto result = attempt();
  if (!result && result.error().code == "bad_expression")
    result.error().cause = fmt::format("in {}(), {}", name, result.error().cause);
  return result;
}

Result<Value> operate(std::string_view sign, const List& operands) {
  for (const Value& operand : operands) {
    if (const Value* unknown = unknown_in(operand)) return *unknown;
  }
  if (sign == "==" || sign == "!=") return Value::of_flag((operands[0] == operands[1]) == (sign == "=="));
  const Kind kind = sign == "!" || sign == "&&" || sign == "||" ? Kind::flag : Kind::number;
  const double first = NEAP_TRY(require(operands[0], kind)).number();
  if (operands.size() == 1) return sign == "!" ? Value::of_flag(first == 0) : Value::of_number(-first);
  return calculate(sign, first, NEAP_TRY(require(operands[1], kind)).number());
}

Result<Value> element_of(const Value& collection, const Value& key) {
  if (collection.is(Kind::unknown)) return collection;
  if (key.is(Kind::unknown)) return key;
  if (!collection.items().empty()) return collection.items()[NEAP_TRY(index_from(key, collection.items().size() - 1))];
  const std::string name = NEAP_TRY(require(key, Kind::text)).text();
  if (collection.entries().contains(name)) return collection.entries().find(name)->second;
  // A module's record holds only what neap uses of it.
  if (collection.entries().contains("neap_module"))
    return Value::unknown(fmt::format("the {} of {}", excerpt(name), collection["neap_module"].text()));
  std::vector<std::string_view> names;
  for (const auto& entry : collection.entries()) names.push_back(entry.first);
  return bad_expression(fmt::format("a value that is {} has no element {}", describe(collection), excerpt(name)),
                        suggestion(name, names, "correct the name or the index"));
}

}  // namespace neap::formats::toolkit
