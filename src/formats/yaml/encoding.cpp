#include "formats/yaml/encoding.h"

#include <bit>

namespace neap::formats::yaml {
namespace {

constexpr char never_in_utf8 = '\xff';

void append_utf8(std::string& text, char32_t code) {
  constexpr char32_t lead_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(lead_bits[trailing] | code >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  const auto unit_at = [&](std::size_t offset) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[offset]);
    const auto second = static_cast<unsigned char>(bytes[offset + 1]);
    return order == std::endian::big ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (std::size_t offset = 0; offset + 1 < bytes.size(); offset += 2) {
    char32_t code = unit_at(offset);
    if ((code & 0xfc00) == 0xd800 && offset + 3 < bytes.size() && (unit_at(offset + 2) & 0xfc00) == 0xdc00) {
      offset += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(offset) & 0x3ff));
    }
    append_utf8(text, code);
  }
  if (bytes.size() % 2 != 0) text += never_in_utf8;
  return text;
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return std::string(bytes.substr(3));
  if (bytes.starts_with("\xff\xfe")) return from_utf16(bytes.substr(2), std::endian::little);
  if (bytes.starts_with("\xfe\xff")) return from_utf16(bytes.substr(2), std::endian::big);
  // Without a mark, UTF-16 shows in the zero halves of its first characters.
  if (bytes.size() >= 4 && bytes[1] == 0 && bytes[3] == 0) return from_utf16(bytes, std::endian::little);
  if (bytes.size() >= 4 && bytes[0] == 0 && bytes[2] == 0) return from_utf16(bytes, std::endian::big);
  return std::string(bytes);
}

Position position_of_byte(std::string_view utf8, std::size_t offset) {
  Position position;
  for (const char c : utf8.substr(0, offset)) {
    if (c == '\n') {
      position = {position.line + 1, 1};
    } else if ((c & 0xc0) != 0x80) {
      ++position.column;
    }
  }
  return position;
}

}  // namespace neap::formats::yaml
