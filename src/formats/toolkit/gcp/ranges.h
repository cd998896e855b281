#pragma once

// IPv4 address ranges.

#include "formats/toolkit/fields.h"

namespace neap::formats::toolkit {

struct Range {
  std::uint64_t first = 0;
  int prefix = 32;
  std::uint64_t size() const { return std::uint64_t{1} << (32 - prefix); }
  std::string text() const;
};

// "10.0.0.0/9", or one address.
std::optional<Range> parse_range(std::string_view text);
// Refuses anything else.
std::optional<Range> read_range(const Fields& record, std::string_view key);
std::string read_address(const Fields& record, std::string_view key);

// Hands out the parts of a range in order, as Terraform's cidrsubnets() does.
class RangeCutter {
 public:
  explicit RangeCutter(Range whole) : whole_(whole), next_(whole.first) {}
  // None if there is no room for it.
  std::optional<Range> cut(int new_bits);

 private:
  Range whole_;
  std::uint64_t next_;
};

}  // namespace neap::formats::toolkit
