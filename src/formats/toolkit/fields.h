#pragma once

#include <cstdint>
#include <limits>

#include "formats/toolkit/value.h"

namespace neap::formats::toolkit {

// A module's inputs, or a record that a module gave or the blueprint wrote out. A field of the wrong kind, or one that
// neap cannot know, is reported when it is read, and reads as absent.
class Fields {
 public:
  // `label` names it, unless it says itself which module it is from.
  Fields(Value record, const std::string& label, Report& report);

  const Value& value() const { return record_; }
  const std::string& label() const { return label_; }
  Report& report() const { return *report_; }
  std::string path(std::string_view name) const { return fmt::format("{}.{}", label_, excerpt(name)); }
  Position position(std::string_view name) const { return record_[name].position(); }
  bool has(std::string_view name) const { return !record_[name].is(Kind::null); }

  std::optional<std::string> text(std::string_view name) const;
  // Reports its absence too.
  std::optional<std::string> required_text(std::string_view name) const;
  std::optional<bool> flag(std::string_view name) const;
  std::optional<int> integer(std::string_view name, int least = 0, int most = std::numeric_limits<int>::max()) const;
  // One of the words in `choices`. Empty text reads as absent.
  std::optional<std::string> choice(std::string_view name, std::string_view choices) const;
  Fields section(std::string_view name) const;
  std::vector<Fields> records(std::string_view name) const;
  Value::List texts(std::string_view name) const;
  // Refuses each item that is not valid. `wanted` says what would be: "a zone".
  std::vector<std::string> strings(std::string_view name, bool (*is_valid)(std::string_view) = nullptr,
                                   std::string_view wanted = "") const;
  // A section whose values are text.
  std::map<std::string, std::string> pairs(std::string_view name) const;

  // Warns of each field that is not among `known`: Terraform would drop it without a word.
  void expect_only(std::initializer_list<std::string_view> known) const { expect_among(known); }
  void expect_among(std::span<const std::string_view> known) const;
  void refuse(std::string_view name, std::string code, std::string_view complaint, std::string fix) const;
  // Both say that the field has no effect, but only with the first is something lost.
  void unsupported(std::string_view name, std::string_view why, std::string_view instead = "") const;
  void needless(std::string_view name, std::string_view why) const;

 private:
  std::optional<Value> checked(const Value& value, Kind kind, std::string_view name) const;
  Value::List items(std::string_view name, Kind kind) const;

  Value record_;
  std::string label_;
  Report* report_;
};

// These two say nothing of a value that is already refused.
void report_unknown(const Value& unknown, std::string_view path, Report& report);
void report_wrong_kind(const Value& value, Kind kind, std::string_view path, Report& report);

}  // namespace neap::formats::toolkit
