#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "cli/jmespath/jmespath.h"

namespace neap::cli::jmespath {
namespace {

// In place of an expression there is the list of its results, for the items of the list beside it.
using Operands = std::vector<Value>;

struct Function {
  std::string_view name;
  std::string_view takes;  // a word for each argument, with | between its types; a last "..." repeats the one before
  Value (*run)(const Operands&);
};

const std::string& text_in(const Value& value) { return value.get_ref<const std::string&>(); }

std::vector<std::string> characters_of(const std::string& text) {
  std::vector<std::string> characters;
  for (const char c : text) {
    if ((c & 0xc0) != 0x80 || characters.empty()) characters.emplace_back();
    characters.back() += c;
  }
  return characters;
}

Value whole_number(double number) {
  return std::abs(number) < 0x1p62 ? Value(static_cast<std::int64_t>(number)) : Value(number);
}

Value sum_of(const Value& numbers) {
  double sum = 0;
  for (const Value& each : numbers) sum += each.get<double>();
  const bool is_whole =
      std::all_of(numbers.begin(), numbers.end(), [](const Value& each) { return each.is_number_integer(); });
  return is_whole ? whole_number(sum) : Value(sum);
}

Value sorted_by(const Value& items, const Value& keys) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order,
                    [&](std::size_t a, std::size_t b) { return keys[a] == keys[b] ? a < b : keys[a] < keys[b]; });
  Value sorted = Value::array();
  for (const std::size_t i : order) sorted.push_back(items[i]);
  return sorted;
}

Value least_by(const Value& items, const Value& keys) {
  return items.empty() ? Value() : items[std::min_element(keys.begin(), keys.end()) - keys.begin()];
}

Value most_by(const Value& items, const Value& keys) {
  return items.empty() ? Value() : items[std::max_element(keys.begin(), keys.end()) - keys.begin()];
}

Value contains(const Operands& in) {
  if (in[0].is_string()) return in[1].is_string() && text_in(in[0]).contains(text_in(in[1]));
  return std::any_of(in[0].begin(), in[0].end(), [&](const Value& item) { return are_equal(item, in[1]); });
}

Value joined(const Operands& in) {
  return fmt::format("{}", fmt::join(in[1].get<std::vector<std::string>>(), text_in(in[0])));
}

Value keys_of(const Operands& in) {
  Value keys = Value::array();
  for (auto member = in[0].begin(); member != in[0].end(); ++member) keys.push_back(member.key());
  return keys;
}

Value merged(const Operands& in) {
  Value all = Value::object();
  for (const Value& each : in) all.update(each);
  return all;
}

Value first_not_null(const Operands& in) {
  const auto found = std::ranges::find_if(in, [](const Value& each) { return !each.is_null(); });
  return found == in.end() ? Value() : *found;
}

Value reversed(const Operands& in) {
  if (in[0].is_array()) return Value::array_t(in[0].rbegin(), in[0].rend());
  const auto characters = characters_of(text_in(in[0]));
  return fmt::format("{}", fmt::join(characters.rbegin(), characters.rend(), ""));
}

Value as_number(const Operands& in) {
  if (!in[0].is_string()) return in[0].is_number() ? in[0] : Value();
  std::string_view text = trim(text_in(in[0]));
  if (text.starts_with('+')) text.remove_prefix(1);
  if (const auto whole = parse_integer(text)) return *whole;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(number) ? Value(number) : Value();
}

Value as_text(const Operands& in) {
  return in[0].is_string() ? in[0] : Value(in[0].dump(-1, ' ', true, Value::error_handler_t::replace));
}

Value magnitude(const Operands& in) {
  const double size = std::abs(in[0].get<double>());
  return in[0].is_number_integer() ? whole_number(size) : Value(size);
}

Value average(const Operands& in) {
  return in[0].empty() ? Value() : Value(sum_of(in[0]).get<double>() / static_cast<double>(in[0].size()));
}

constexpr Function functions[] = {
    {"abs", "number", magnitude},
    {"avg", "numbers", average},
    {"ceil", "number", [](const Operands& in) { return whole_number(std::ceil(in[0].get<double>())); }},
    {"contains", "array|string any", contains},
    {"ends_with", "string string", [](const Operands& in) { return Value(text_in(in[0]).ends_with(text_in(in[1]))); }},
    {"floor", "number", [](const Operands& in) { return whole_number(std::floor(in[0].get<double>())); }},
    {"join", "string strings", joined},
    {"keys", "object", keys_of},
    {"length", "string|array|object",
     [](const Operands& in) { return Value(in[0].is_string() ? characters_of(text_in(in[0])).size() : in[0].size()); }},
    {"map", "&array array", [](const Operands& in) { return in[0]; }},
    {"max", "numbers|strings", [](const Operands& in) { return most_by(in[0], in[0]); }},
    {"max_by", "array &numbers|strings", [](const Operands& in) { return most_by(in[0], in[1]); }},
    {"merge", "object ...", merged},
    {"min", "numbers|strings", [](const Operands& in) { return least_by(in[0], in[0]); }},
    {"min_by", "array &numbers|strings", [](const Operands& in) { return least_by(in[0], in[1]); }},
    {"not_null", "any ...", first_not_null},
    {"reverse", "array|string", reversed},
    {"sort", "numbers|strings", [](const Operands& in) { return sorted_by(in[0], in[0]); }},
    {"sort_by", "array &numbers|strings", [](const Operands& in) { return sorted_by(in[0], in[1]); }},
    {"starts_with", "string string",
     [](const Operands& in) { return Value(text_in(in[0]).starts_with(text_in(in[1]))); }},
    {"sum", "numbers", [](const Operands& in) { return sum_of(in[0]); }},
    {"to_array", "any", [](const Operands& in) { return in[0].is_array() ? in[0] : Value(Value::array_t(1, in[0])); }},
    {"to_number", "any", as_number},
    {"to_string", "any", as_text},
    {"type", "any", [](const Operands& in) { return Value(in[0].type_name()); }},
    {"values", "object", [](const Operands& in) { return Value(Value::array_t(in[0].begin(), in[0].end())); }},
};

// "numbers" and "strings" are lists of those.
bool has_type(const Value& value, std::string_view types) {
  return std::ranges::any_of(split(types, '|'), [&](std::string_view type) {
    if (!type.ends_with('s')) return type == "any" || type == value.type_name();
    type.remove_suffix(1);
    return value.is_array() &&
           std::all_of(value.begin(), value.end(), [&](const Value& item) { return type == item.type_name(); });
  });
}

}  // namespace

Result<Value> call_function(const Node& call, const Value& current) {
  const auto* const function = std::ranges::find(functions, call.name, &Function::name);
  if (function == std::end(functions)) return bad_query(fmt::format("there is no function {}", call.name));
  auto types = words_of(function->takes);
  if (types.back() == "...") types.assign(std::max<std::size_t>(call.parts.size(), 1), std::string_view(types[0]));
  if (types.size() != call.parts.size())
    return bad_query(
        fmt::format("{} takes {}, not {}", call.name, counted(types.size(), "argument"), call.parts.size()));

  Operands operands(types.size());
  for (const bool is_expression : {false, true}) {
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (types[i].starts_with('&') != is_expression) continue;
      if (!is_expression) {
        operands[i] = NEAP_TRY(evaluate(call.parts[i], current));
      } else if (call.parts[i].form == Node::Form::reference) {
        operands[i] = Value::array();
        for (const Value& item : operands[1 - i])
          operands[i].push_back(NEAP_TRY(evaluate(call.parts[i].parts[0], item)));
      }
      if (has_type(operands[i], types[i].substr(is_expression ? 1 : 0))) continue;
      return bad_query(fmt::format("argument {} of {} is not of the type {}", i + 1, call.name, types[i]));
    }
  }
  return function->run(operands);
}

}  // namespace neap::cli::jmespath
