#include "formats/toolkit/gcp/ranges.h"

#include "base/text.h"

namespace neap::formats::toolkit {

std::string Range::text() const {
  return fmt::format("{}.{}.{}.{}/{}", first >> 24, (first >> 16) & 255, (first >> 8) & 255, first & 255, prefix);
}

std::optional<Range> parse_range(std::string_view text) {
  const auto halves = split(text, '/');
  const auto bytes = split(halves[0], '.');
  const auto prefix = halves.size() == 1 ? 32 : parse_integer(halves[1]).value_or(-1);
  if (halves.size() > 2 || bytes.size() != 4 || prefix < 0 || prefix > 32) return std::nullopt;
  Range range{.prefix = static_cast<int>(prefix)};
  for (const auto byte : bytes) {
    const auto number = parse_integer(byte).value_or(-1);
    if (number < 0 || number > 255) return std::nullopt;
    range.first = (range.first << 8) + number;
  }
  range.first -= range.first % range.size();
  return range;
}

std::optional<Range> read_range(const Fields& record, std::string_view key) {
  const auto text = record.text(key);
  const auto range = text && text->contains('/') ? parse_range(*text) : std::nullopt;
  if (text && !range) record.refuse(key, "bad_value", "which is not an IPv4 range", "write one such as 10.0.0.0/16");
  return range;
}

std::string read_address(const Fields& record, std::string_view key) {
  std::string text = record.text(key).value_or("");
  if (text.empty() || (!text.contains('/') && parse_range(text))) return text;
  record.refuse(key, "bad_value", "which is not an IPv4 address", "write one such as 10.0.0.2");
  return {};
}

std::optional<Range> RangeCutter::cut(int new_bits) {
  constexpr int smallest_subnetwork = 29;
  if (new_bits < 0 || new_bits > smallest_subnetwork - whole_.prefix) return std::nullopt;
  Range part{.prefix = whole_.prefix + new_bits};
  part.first = (next_ + part.size() - 1) / part.size() * part.size();
  next_ = part.first + part.size();
  return next_ <= whole_.first + whole_.size() ? std::optional(part) : std::nullopt;
}

}  // namespace neap::formats::toolkit
