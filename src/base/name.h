#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

namespace neap {

// Text of one meaning, which the compiler keeps apart from text of any other.
template <class Tag>
class Name {
 public:
  Name() = default;
  explicit Name(std::string text) : text_(std::move(text)) {}
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  auto operator<=>(const Name&) const = default;

 private:
  std::string text_;
};

using Address = Name<struct AddressTag>;  // dotted IPv4

}  // namespace neap

template <class Tag>
struct std::hash<neap::Name<Tag>> {
  std::size_t operator()(const neap::Name<Tag>& name) const { return std::hash<std::string>()(name.text()); }
};

template <class Tag>
struct fmt::formatter<neap::Name<Tag>> : fmt::formatter<fmt::string_view> {
  auto format(const neap::Name<Tag>& name, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(name.text(), context);
  }
};
