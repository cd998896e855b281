#pragma once

// Terraform's values. They never change, so a copy shares its content.

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/report.h"

namespace neap::formats::toolkit {

class Value {
 public:
  enum class Kind { null, flag, number, text, list, map, unknown };
  using List = std::vector<Value>;
  using Map = std::map<std::string, Value, std::less<>>;

  Value() = default;
  static Value of_flag(bool flag);
  static Value of_number(double number);
  static Value of_text(std::string text);
  static Value of_list(List items);
  static Value of_map(Map entries);
  // Something that only Terraform or the cloud could tell. `what` names it: "the output ip of vm".
  static Value unknown(std::string what);
  // Stands in for a value whose error has been reported, so that nothing is said of it again.
  static Value refused() { return unknown(""); }

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool flag() const { return number_ != 0; }
  double number() const { return number_; }
  // These are empty for a value of another kind.
  const std::string& text() const;  // also what an unknown stands for
  const List& items() const;
  const Map& entries() const;
  // Null if there is none.
  Value operator[](std::string_view key) const;

  // The bytes that it would take if nothing were shared.
  std::size_t weight() const;
  std::size_t count() const;  // of the values in it, itself included
  int depth() const;

  // Where the file writes it.
  Position position() const { return position_.value_or(Position{}); }
  Value at(Position position) const;
  Value placed_by_default(Position position) const { return position_ ? *this : at(position); }

  // Wherever they are written.
  bool operator==(const Value& other) const;

 private:
  struct Content;
  Value(Kind kind, Content content);
  const Content& content() const;

  Kind kind_ = Kind::null;
  double number_ = 0;
  std::shared_ptr<const Content> content_;
  std::optional<Position> position_;
};

using Kind = Value::Kind;

// As Terraform converts: "4" serves as a number, and 4 as text. Null and unknown values are of every kind.
std::optional<Value> convert(const Value& value, Kind kind);
// Lists inside lists are opened.
Value::List flattened(std::span<const Value> items);
// The first unknown at any depth.
const Value* unknown_in(const Value& value);

// It holds no unknown.
std::string json_of(const Value& value);

// For messages: "'abc'", "a list".
std::string describe(const Value& value);
std::string_view describe(Kind kind);

}  // namespace neap::formats::toolkit
