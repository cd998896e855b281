#include "formats/toolkit/value.h"

#include <algorithm>
#include <cmath>

#include "formats/yaml/scalars.h"

namespace neap::formats::toolkit {

struct Value::Content {
  std::string text;
  List items;
  Map entries;
  std::size_t weight = 0;
  std::size_t count = 1;
  int depth = 0;
};

Value::Value(Kind kind, Content content) : kind_(kind) {
  content.weight = sizeof(Content) + content.text.size();
  const auto add = [&](const Value& inner) {
    content.weight += inner.weight();
    content.count += inner.count();
    content.depth = std::max(content.depth, inner.depth() + 1);
  };
  for (const Value& item : content.items) add(item);
  for (const auto& [key, value] : content.entries) {
    content.weight += key.size();
    add(value);
  }
  content_ = std::make_shared<const Content>(std::move(content));
}

const Value::Content& Value::content() const {
  static const Content none;
  return content_ ? *content_ : none;
}

Value Value::of_number(double number) {
  Value value;
  value.kind_ = Kind::number;
  value.number_ = number;
  return value;
}

Value Value::of_flag(bool flag) {
  Value value = of_number(flag ? 1 : 0);
  value.kind_ = Kind::flag;
  return value;
}

Value Value::of_text(std::string text) { return {Kind::text, {.text = std::move(text)}}; }
Value Value::of_list(List items) { return {Kind::list, {.items = std::move(items)}}; }
Value Value::of_map(Map entries) { return {Kind::map, {.entries = std::move(entries)}}; }
Value Value::unknown(std::string what) { return {Kind::unknown, {.text = std::move(what)}}; }

const std::string& Value::text() const { return content().text; }
const Value::List& Value::items() const { return content().items; }
const Value::Map& Value::entries() const { return content().entries; }
std::size_t Value::weight() const { return sizeof(Value) + content().weight; }
std::size_t Value::count() const { return content().count; }
int Value::depth() const { return content().depth; }

Value Value::operator[](std::string_view key) const {
  const auto found = entries().find(key);
  return found == entries().end() ? Value().at(position()) : found->second.placed_by_default(position());
}

Value Value::at(Position position) const {
  Value placed = *this;
  placed.position_ = position;
  return placed;
}

bool Value::operator==(const Value& other) const {
  if (kind_ != other.kind_ || number_ != other.number_) return false;
  return content_ == other.content_ ||
         (text() == other.text() && items() == other.items() && entries() == other.entries());
}

namespace {

std::string spelling_of(const Value& value) {
  if (value.is(Kind::flag)) return value.flag() ? "true" : "false";
  if (!value.is(Kind::number)) return value.text();
  const double number = value.number();
  return number == std::floor(number) ? fmt::format("{:.0f}", number + 0.0) : fmt::format("{}", number);
}

std::string json_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool is_plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
    quoted += is_plain ? std::string(1, c) : fmt::format("\\u{:04x}", c);
  }
  return quoted + '"';
}

}  // namespace

std::optional<Value> convert(const Value& value, Kind kind) {
  if (value.is(kind) || value.is(Kind::null) || value.is(Kind::unknown)) return value;
  if (value.is(Kind::list) || value.is(Kind::map)) return std::nullopt;
  const yaml::Node scalar{.kind = yaml::Kind::scalar, .text = spelling_of(value)};
  if (kind == Kind::text) return Value::of_text(scalar.text).at(value.position());
  if (const auto flag = yaml::to_boolean(scalar); flag && kind == Kind::flag)
    return Value::of_flag(*flag).at(value.position());
  if (const auto number = yaml::to_number(scalar); number && kind == Kind::number)
    return Value::of_number(*number).at(value.position());
  return std::nullopt;
}

Value::List flattened(std::span<const Value> items) {
  Value::List flat;
  for (const Value& item : items) {
    if (item.is(Kind::list)) {
      std::ranges::move(flattened(item.items()), std::back_inserter(flat));
    } else {
      flat.push_back(item);
    }
  }
  return flat;
}

const Value* unknown_in(const Value& value) {
  if (value.is(Kind::unknown)) return &value;
  for (const Value& item : value.items()) {
    if (const Value* found = unknown_in(item)) return found;
  }
  for (const auto& entry : value.entries()) {
    if (const Value* found = unknown_in(entry.second)) return found;
  }
  return nullptr;
}

std::string json_of(const Value& value) {
  std::vector<std::string> parts;
  for (const Value& item : value.items()) parts.push_back(json_of(item));
  for (const auto& [key, item] : value.entries()) parts.push_back(json_text(key) + ":" + json_of(item));
  if (value.is(Kind::list)) return fmt::format("[{}]", fmt::join(parts, ","));
  if (value.is(Kind::map)) return fmt::format("{{{}}}", fmt::join(parts, ","));
  if (value.is(Kind::text)) return json_text(value.text());
  return value.is(Kind::null) ? "null" : spelling_of(value);
}

std::string describe(const Value& value) {
  if (value.is(Kind::text)) return fmt::format("'{}'", excerpt(value.text()));
  return value.is(Kind::flag) || value.is(Kind::number) ? excerpt(spelling_of(value))
                                                        : std::string(describe(value.kind()));
}

std::string_view describe(Kind kind) {
  switch (kind) {
    case Kind::null: return "empty";
    case Kind::flag: return "true or false";
    case Kind::number: return "a number";
    case Kind::text: return "text";
    case Kind::list: return "a list";
    case Kind::map: return "a section of keys";
    case Kind::unknown: return "not known";
  }
  std::unreachable();
}

}  // namespace neap::formats::toolkit
