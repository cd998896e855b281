#pragma once

// JSON as the clouds' APIs use it. What is absent reads as empty, and the heavy parser stays out of this header.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace neap::provider {

class Value {
 public:
  using List = std::vector<Value>;
  using Members = std::map<std::string, Value, std::less<>>;
  enum class Kind { null, flag, number, text, list, object };

  Value() = default;
  Value(bool flag);
  Value(int number);
  Value(const char* text);
  Value(std::string text);
  Value(List items);
  Value(Members members);
  Value(const std::vector<std::string>& texts);
  Value(const std::map<std::string, std::string>& texts);
  // Out of line, as they are long and used everywhere.
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  static Value of_number(std::string digits);
  // None for what is not JSON. There is no message, as the parser's would quote the text, which may hold keys.
  static std::optional<Value> parse(std::string_view text);
  std::string dump() const;

  Kind kind() const { return kind_; }
  bool exists() const { return kind_ != Kind::null; }
  bool is_true() const { return kind_ == Kind::flag && text_ == "true"; }
  // Of a number too: Google sends the large ones as strings.
  const std::string& text() const { return text_; }
  std::int64_t number() const;
  const List& items() const { return items_; }
  const Members& members() const { return members_; }
  std::vector<std::string> texts() const;
  std::map<std::string, std::string> named_texts() const;
  const Value& operator[](std::string_view name) const;
  const Value& first() const;

  // Applies a JSON merge patch.
  Value with(const Value& patch) const;
  bool operator==(const Value& other) const;

 private:
  Kind kind_ = Kind::null;
  std::string text_;
  List items_;
  Members members_;
};

// Leaves out the members that are null or empty, so that the cloud's defaults hold.
Value object(std::initializer_list<std::pair<const char*, Value>> members);
Value list_of(const Value& item);
inline Value unless_zero(int number) { return number == 0 ? Value() : Value(number); }
inline Value only_if(bool condition, Value value = true) { return condition ? std::move(value) : Value(); }
// Compute's 64-bit numbers travel as strings.
inline Value large(int number) { return number == 0 ? Value() : Value(std::to_string(number)); }

}  // namespace neap::provider
