#include "provider/cloud/value.h"

#include "base/json_library.h"

namespace neap::provider {
namespace {

using nlohmann::json;

constexpr int deepest = 64;
const Value absent;

Value from_library(const json& in, int depth) {
  if (depth > deepest) return {};
  if (in.is_object()) {
    Value::Members members;
    for (const auto& [name, member] : in.get_ref<const json::object_t&>())
      members.emplace(name, from_library(member, depth + 1));
    return members;
  }
  if (in.is_array()) {
    Value::List items;
    for (const json& item : in) items.push_back(from_library(item, depth + 1));
    return items;
  }
  if (in.is_string()) return in.get<std::string>();
  if (in.is_boolean()) return in.get<bool>();
  return in.is_number() ? Value::of_number(in.dump()) : Value();
}

std::string quoted(const std::string& text) { return json(text).dump(-1, ' ', false, json::error_handler_t::replace); }

}  // namespace

Value::Value(bool flag) : kind_(Kind::flag), text_(flag ? "true" : "false") {}
Value::Value(int number) : kind_(Kind::number), text_(std::to_string(number)) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(std::string text) : kind_(Kind::text), text_(std::move(text)) {}
Value::Value(List items) : kind_(Kind::list), items_(std::move(items)) {}
Value::Value(Members members) : kind_(Kind::object), members_(std::move(members)) {}
Value::Value(const std::vector<std::string>& texts) : Value(List(texts.begin(), texts.end())) {}
Value::Value(const std::map<std::string, std::string>& texts) : Value(Members(texts.begin(), texts.end())) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;
bool Value::operator==(const Value& other) const = default;

Value Value::of_number(std::string digits) {
  Value value(std::move(digits));
  value.kind_ = Kind::number;
  return value;
}

std::optional<Value> Value::parse(std::string_view text) {
  const json parsed = json::parse(text, nullptr, false);
  return parsed.is_discarded() ? std::nullopt : std::optional(from_library(parsed, 0));
}

std::string Value::dump() const {
  std::string inside;
  const auto add = [&](const std::string& part) { inside += inside.empty() ? part : "," + part; };
  switch (kind_) {
    case Kind::null: return "null";
    case Kind::flag:
    case Kind::number: return text_;
    case Kind::text: return quoted(text_);
    case Kind::list:
      for (const Value& item : items_) add(item.dump());
      return "[" + inside + "]";
    case Kind::object:
      for (const auto& [name, member] : members_) add(quoted(name) + ":" + member.dump());
      return "{" + inside + "}";
  }
  std::unreachable();
}

std::int64_t Value::number() const { return std::strtoll(text_.c_str(), nullptr, 10); }

std::vector<std::string> Value::texts() const {
  std::vector<std::string> all;
  all.reserve(items_.size());
  for (const Value& item : items_) all.push_back(item.text());
  return all;
}

std::map<std::string, std::string> Value::named_texts() const {
  std::map<std::string, std::string> all;
  for (const auto& [name, member] : members_) all[name] = member.text();
  return all;
}

const Value& Value::operator[](std::string_view name) const {
  const auto found = members_.find(name);
  return found == members_.end() ? absent : found->second;
}

const Value& Value::first() const { return items_.empty() ? absent : items_.front(); }

Value Value::with(const Value& patch) const {
  if (patch.kind_ != Kind::object) return patch;
  Members merged = members_;
  for (const auto& [name, member] : patch.members_) {
    if (member.exists()) {
      merged[name] = (*this)[name].with(member);
    } else {
      merged.erase(name);
    }
  }
  return merged;
}

Value object(std::initializer_list<std::pair<const char*, Value>> members) {
  Value::Members kept;
  for (const auto& [name, value] : members) {
    if (!value.text().empty() || !value.items().empty() || !value.members().empty()) kept.emplace(name, value);
  }
  return kept;
}

Value list_of(const Value& item) { return Value::List(1, item); }

}  // namespace neap::provider
