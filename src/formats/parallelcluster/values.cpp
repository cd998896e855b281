#include "formats/parallelcluster/values.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "formats/parallelcluster/patterns.h"
#include "formats/spelling.h"
#include "formats/yaml/scalars.h"

namespace neap::formats::parallelcluster {
namespace {

using yaml::Kind;

constexpr std::string_view never_filled_in = "a placeholder that was never filled in";

// Where the table sets no bound, so that every integer fits the Spec.
constexpr std::int64_t smallest_integer = std::numeric_limits<int>::min();
constexpr std::int64_t largest_integer = std::numeric_limits<int>::max();

bool is_within(double value, const Bounds& bounds) {
  return value >= static_cast<double>(bounds.least.value_or(smallest_integer)) &&
         value <= static_cast<double>(bounds.most.value_or(largest_integer));
}

std::string describe(const Bounds& bounds) {
  if (!bounds.least) return {};
  if (bounds.least == bounds.most) return fmt::format("exactly {}", *bounds.least);
  if (bounds.most) return fmt::format("{} to {}", *bounds.least, *bounds.most);
  return fmt::format("at least {}", *bounds.least);
}

std::string describe(const yaml::Node& node) {
  switch (node.kind) {
    case Kind::null: return "empty";
    case Kind::scalar: return fmt::format("'{}'", excerpt(node.text));
    case Kind::list: return "a list";
    case Kind::map: return "a section of keys";
  }
  std::unreachable();
}

bool has_right_type(const Setting& setting) {
  const yaml::Node& node = setting.node();
  if (setting.is_list()) return node.kind == Kind::list;
  switch (setting.key().type) {
    case Type::string:
    case Type::boolean_or_string: return node.kind == Kind::scalar;
    case Type::integer:
    case Type::number: return yaml::to_number(node).has_value();
    case Type::boolean: return yaml::to_boolean(node).has_value();
    case Type::free_map:
    case Type::section: return node.kind == Kind::map;
  }
  std::unreachable();
}

Error wrong_value(std::string code, const Setting& setting, std::string_view complaint) {
  return {std::move(code), fmt::format("{} is {}, {}", setting.path(), describe(setting.node()), complaint),
          fmt::format("write {}", wanted_for(setting))};
}

Error unfilled(const Setting& setting, std::string_view verdict) {
  return {"placeholder", fmt::format("{} is '{}', {}", setting.path(), excerpt(setting.node().text), verdict),
          fmt::format("replace it with the real value: {}", wanted_for(setting))};
}

std::optional<Error> unit_error(const Setting& setting) {
  if (setting.key().unit.empty()) return std::nullopt;
  auto fix = fix_for_size(setting.node().text, setting.key().unit);
  if (!fix) return std::nullopt;
  return Error{"wrong_type", wrong_value("", setting, "but it takes no unit").cause, *std::move(fix)};
}

std::optional<Error> choice_error(const Setting& setting, std::string_view value) {
  const auto choices = words_of(setting.key().choices);
  if (choices.empty() || std::ranges::count(choices, value) > 0) return std::nullopt;
  Error error = wrong_value("bad_value", setting, "which is not among its choices");
  if (const auto meant = closest_word(value, choices))
    error.fix = fmt::format("did you mean {}? Else {}", *meant, error.fix);
  return error;
}

std::optional<Error> text_error(const Setting& setting) {
  const Key& key = setting.key();
  const std::string& text = setting.node().text;
  if (key.pattern != nullptr && !key.pattern->matches(text)) {
    if (is_stand_in(text) && key.pattern != &patterns::json_text) return unfilled(setting, never_filled_in);
    return wrong_value("bad_value", setting, fmt::format("which is not {}", key.pattern->name));
  }
  const auto characters = std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
  if (!is_within(static_cast<double>(characters), key.bounds)) {
    return Error{"bad_value", fmt::format("{} has {}", setting.path(), counted(characters, "character")),
                 fmt::format("give it {} characters", describe(key.bounds))};
  }
  return choice_error(setting, text);
}

std::optional<Error> string_error(const Setting& setting) {
  const Key& key = setting.key();
  const std::string& text = setting.node().text;
  if (text.contains('\0')) {
    return Error{"bad_value", fmt::format("{} holds a NUL character, which no program can be given", setting.path()),
                 "remove the \\0, or put the text in single quotes"};
  }
  if ((key.pattern != nullptr && key.pattern != &patterns::json_text) || !key.choices.empty()) {
    if (auto error = placeholder_error(setting)) return error;
  }
  if (key.is_tolerated != nullptr && key.is_tolerated(text)) return std::nullopt;
  return text_error(setting);
}

std::optional<Error> number_error(const Setting& setting) {
  const Key& key = setting.key();
  const auto whole = *yaml::to_integer(setting.node());
  const double value = key.type == Type::integer ? static_cast<double>(whole) : *yaml::to_number(setting.node());
  if (is_within(value, key.bounds)) return choice_error(setting, std::to_string(whole));
  Error error = wrong_value("bad_value", setting, "which is out of range");
  if (value > 0 && !key.bounds.most) error.fix = fmt::format("write at most {}", largest_integer);
  return error;
}

}  // namespace

std::optional<Error> value_error(const Setting& setting) {
  const Key& key = setting.key();
  const yaml::Node& node = setting.node();
  if (node.kind == Kind::null) {
    return Error{"null_value", fmt::format("{} has no value", setting.path()),
                 fmt::format("write {}{}", wanted_for(setting), key.is_required ? "" : ", or remove the line")};
  }
  if (!has_right_type(setting)) {
    if (auto error = placeholder_error(setting)) return error;
    if (auto error = unit_error(setting)) return error;
    return wrong_value("wrong_type", setting, "which is the wrong kind of value");
  }
  if (setting.is_list()) {
    if (is_within(static_cast<double>(node.items.size()), key.item_count)) return std::nullopt;
    return Error{"bad_value", fmt::format("{} has {}", setting.path(), counted(node.items.size(), "item")),
                 fmt::format("list {}", describe(key.item_count))};
  }
  if (key.type == Type::string) return string_error(setting);
  if (key.type == Type::integer || key.type == Type::number) return number_error(setting);
  return std::nullopt;
}

std::optional<Error> value_warning(const Setting& setting) {
  const Key& key = setting.key();
  const yaml::Node& node = setting.node();
  if (setting.is_list()) return std::nullopt;
  if (key.is_tolerated != nullptr && text_error(setting)) {
    return parallelcluster_limit(fmt::format("{} is {}", setting.path(), describe(node)),
                                 fmt::format("write {}", wanted_for(setting)), "ConfigSchema");
  }
  // Any text will do for these, so only a reader can tell for sure.
  if (node.kind == Kind::scalar && key.pattern == nullptr && !key.is_verbatim) {
    if (auto warning = placeholder_error(setting)) return warning;
  }
  if (key.type == Type::string && !key.is_verbatim && key.pattern != &patterns::json_text && is_stand_in(node.text))
    return unfilled(setting, "which looks like a placeholder");
  if (key.type == Type::integer && std::fmod(*yaml::to_number(node), 1) != 0) {
    return wrong_value("fraction_dropped", setting, fmt::format("which counts as {}", *yaml::to_integer(node)));
  }
  return std::nullopt;
}

std::optional<Error> placeholder_error(const Setting& setting) {
  if (!is_placeholder(setting.node().text)) return std::nullopt;
  return unfilled(setting, never_filled_in);
}

Error parallelcluster_limit(std::string_view what, std::string_view remedy, std::string_view rule) {
  return {"parallelcluster_limit",
          fmt::format("{}, which neap accepts and ParallelCluster 3.14 does not ({}Validator)", what, rule),
          fmt::format("only if the file must also work there, {}", remedy)};
}

std::string wanted_for(const Setting& setting) {
  const Key& key = setting.key();
  if (setting.is_list()) return "a list, each item on a line that starts with '- '";
  if (!key.choices.empty()) return fmt::format("one of {}", fmt::join(words_of(key.choices), ", "));
  if (key.pattern != nullptr) return fmt::format("{}, such as {}", key.pattern->name, key.pattern->example);
  const std::string range = key.bounds.least ? fmt::format(" ({})", describe(key.bounds)) : "";
  switch (key.type) {
    case Type::string: return "a single value, quoted if it holds ': ' or brackets";
    case Type::integer: return "a whole number" + range;
    case Type::number: return "a number" + range;
    case Type::boolean: return "true or false";
    case Type::boolean_or_string: return "true, false or a single value";
    case Type::free_map:
    case Type::section: return "'Key: value' lines, indented under it";
  }
  std::unreachable();
}

}  // namespace neap::formats::parallelcluster
