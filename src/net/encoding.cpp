#include "net/encoding.h"

#include <fmt/format.h>

#include <charconv>

namespace neap::net {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view letters_and_digits = base64_digits.substr(0, 62);
constexpr std::string_view white_space = " \t\r\n";

std::string escape_all_but(std::string_view marks, std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (letters_and_digits.contains(c) || marks.contains(c)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

std::optional<char> escape_at_start(std::string_view text) {
  if (text.size() < 3 || text[0] != '%') return std::nullopt;
  unsigned char byte = 0;
  if (std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr != text.data() + 3) return std::nullopt;
  return static_cast<char>(byte);
}

}  // namespace

std::string base64_encode(std::string_view bytes) {
  std::string text;
  unsigned bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= 6; count -= 6) text += base64_digits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += base64_digits[bits << (6 - count) & 63];
  text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  std::string bytes;
  unsigned bits = 0;
  int count = 0;
  int padding = 0;
  for (const char c : text) {
    if (c == '=') ++padding;
    if (c == '=' || white_space.contains(c)) continue;
    const std::size_t digit = base64_digits.find(c);
    if (digit == std::string_view::npos || padding > 0) return std::nullopt;
    bits = bits << 6 | static_cast<unsigned>(digit);
    for (count += 6; count >= 8; count -= 8) bytes += static_cast<char>(bits >> (count - 8));
  }
  // Each padding sign stands for two bits left over. Six would be a digit that belongs to no byte.
  if (count == 6 || (padding > 0 && padding * 2 != count)) return std::nullopt;
  return bytes;
}

std::string url_encode(std::string_view text) { return escape_all_but("-._~", text); }

std::string url_encode_path(std::string_view path) { return escape_all_but("-._~/", path); }

std::string url_decode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto escaped = escape_at_start(text);
    decoded += escaped.value_or(text.front());
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

}  // namespace neap::net
