#pragma once

// How values become JSON. Slow to compile: include it only where a document's members are listed.

#include <optional>
#include <stdexcept>

#include "base/clock.h"
#include "base/document.h"
#include "base/json_library.h"
#include "base/name.h"

template <class Tag>
struct nlohmann::adl_serializer<neap::Name<Tag>> {
  static void to_json(json& out, const neap::Name<Tag>& name) { out = name.text(); }
  static void from_json(const json& in, neap::Name<Tag>& name) { name = neap::Name<Tag>(in.get<std::string>()); }
};

// An object, rather than the library's list of pairs.
template <class Tag, class Value>
struct nlohmann::adl_serializer<std::map<neap::Name<Tag>, Value>> {
  static void to_json(json& out, const std::map<neap::Name<Tag>, Value>& map) {
    out = json::object();
    for (const auto& [name, value] : map) out[name.text()] = value;
  }
  static void from_json(const json& in, std::map<neap::Name<Tag>, Value>& map) {
    for (const auto& [name, value] : in.get_ref<const json::object_t&>()) value.get_to(map[neap::Name<Tag>(name)]);
  }
};

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

template <>
struct nlohmann::adl_serializer<neap::Duration> {
  static void to_json(json& out, neap::Duration duration) { out = duration.count(); }
  static void from_json(const json& in, neap::Duration& duration) { duration = neap::Duration(in.get<std::int64_t>()); }
};

template <>
struct nlohmann::adl_serializer<neap::Time> {
  static void to_json(json& out, neap::Time time) { out = time.time_since_epoch(); }
  static void from_json(const json& in, neap::Time& time) { time = neap::Time(in.get<neap::Duration>()); }
};

namespace neap {

using Json = nlohmann::json;

// Bytes that are not UTF-8, as a script may print them, become U+FFFD.
std::string to_text(const Json& json);
Result<Json> parse_json(std::string_view text);
// Also checks its "format".
Result<Json> parse_document(std::string_view text, int newest_format);
Failure malformed_document(const std::exception& error);

template <class Enum>
Enum enumerator_named(const Json& name, std::initializer_list<Enum> all) {
  for (const Enum value : all) {
    if (name.get_ref<const std::string&>() == name_of(value)) return value;
  }
  throw std::invalid_argument("unknown value " + to_text(name));
}

}  // namespace neap

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names

// A member that has its default is left out, so adding one changes no stored document and no digest.
// For the same reason a released member's default never changes.
#define NEAP_MEMBERS(Type, ...)                                                 \
  [[maybe_unused]] inline void to_json(::neap::Json& out, const Type& value) {  \
    const Type defaults{};                                                      \
    out = ::neap::Json::object();                                               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NEAP_PUT_MEMBER, __VA_ARGS__))     \
  }                                                                             \
  [[maybe_unused]] inline void from_json(const ::neap::Json& in, Type& value) { \
    const auto& members = in.get_ref<const ::neap::Json::object_t&>();          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NEAP_GET_MEMBER, __VA_ARGS__))     \
  }
#define NEAP_PUT_MEMBER(member) \
  if (!(value.member == defaults.member)) out[#member] = value.member;
#define NEAP_GET_MEMBER(member) \
  if (const auto found = members.find(#member); found != members.end()) found->second.get_to(value.member);

// Written as name_of() gives them.
#define NEAP_ENUMERATORS(Type, ...)                                                             \
  [[maybe_unused]] inline void to_json(::neap::Json& out, Type value) { out = name_of(value); } \
  [[maybe_unused]] inline void from_json(const ::neap::Json& in, Type& value) {                 \
    using enum Type;                                                                            \
    value = ::neap::enumerator_named(in, {__VA_ARGS__});                                        \
  }

// In namespace neap.
#define NEAP_DOCUMENT(Type, format)                           \
  template <>                                                 \
  std::string encode(const Type& document) {                  \
    Json json = document;                                     \
    json["format"] = format;                                  \
    return to_text(json);                                     \
  }                                                           \
  template <>                                                 \
  Result<Type> decode(std::string_view text) {                \
    const Json json = NEAP_TRY(parse_document(text, format)); \
    try {                                                     \
      return json.get<Type>();                                \
    } catch (const std::exception& error) {                   \
      return malformed_document(error);                       \
    }                                                         \
  }

// NOLINTEND(bugprone-macro-parentheses)
