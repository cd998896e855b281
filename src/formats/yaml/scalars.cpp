#include "formats/yaml/scalars.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace neap::formats::yaml {
namespace {

std::optional<double> digits_in_base(std::string_view text, int base) {
  constexpr std::string_view digits = "0123456789abcdef";
  if (text.empty()) return std::nullopt;
  double value = 0;
  for (const char c : lower_case(text)) {
    const auto digit = digits.substr(0, base).find(c);
    if (digit == std::string_view::npos) return std::nullopt;
    value = value * base + static_cast<double>(digit);
  }
  return value;
}

std::optional<double> base_sixty(std::string_view text) {
  double value = 0;
  for (const auto piece : split(text, ':')) {
    const auto part = digits_in_base(piece, 10);
    if (!part || (value > 0 && *part >= 60)) return std::nullopt;
    value = value * 60 + *part;
  }
  return value;
}

std::optional<double> decimal(const std::string& text) {
  if (text.starts_with('-')) return std::nullopt;
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

std::optional<double> bare_magnitude(std::string text) {
  if (text.starts_with('_')) return std::nullopt;
  std::erase(text, '_');
  if (text.starts_with("0x")) return digits_in_base(text.substr(2), 16);
  if (text.starts_with("0b")) return digits_in_base(text.substr(2), 2);
  if (text.starts_with('0')) {
    const auto octal = digits_in_base(text, 8);
    return octal ? octal : decimal(text);
  }
  return text.contains(':') ? base_sixty(text) : decimal(text);
}

}  // namespace

std::optional<bool> to_boolean(const Node& node) {
  if (node.kind != Kind::scalar) return std::nullopt;
  const auto spells = [&](std::string_view word) { return equal_ignoring_case(node.text, word); };
  if (std::ranges::any_of(words_of("true yes on y t 1"), spells)) return true;
  if (std::ranges::any_of(words_of("false no off n f 0"), spells)) return false;
  return std::nullopt;
}

std::optional<double> to_number(const Node& node) {
  if (node.kind != Kind::scalar) return std::nullopt;
  std::string_view text = trim(node.text);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const auto magnitude = node.bare ? bare_magnitude(std::string(text)) : decimal(std::string(text));
  if (!magnitude || !std::isfinite(*magnitude)) return std::nullopt;
  return negative ? -*magnitude : *magnitude;
}

std::optional<std::int64_t> to_integer(const Node& node) {
  constexpr double largest_exact = 0x1p53;
  const auto number = to_number(node);
  if (!number) return std::nullopt;
  return static_cast<std::int64_t>(std::clamp(*number, -largest_exact, largest_exact));
}

}  // namespace neap::formats::yaml
