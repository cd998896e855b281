#pragma once

// What every format demands of its nodes' names and of their number.

#include <cstdint>
#include <span>

#include "formats/report.h"

namespace neap::formats {

inline constexpr std::size_t longest_host_name = 63;
inline constexpr std::int64_t most_nodes = 100'000;

// Nodes whose names are a prefix, which ends in a dash, and a number.
struct NodeGroup {
  std::string prefix;
  std::int64_t count = 0;
  std::string last_number;
  std::string owner;  // as the file calls it
  Position name_position;
  Position count_position;
};

void check_node_names(std::span<const NodeGroup> groups, Report& report);

}  // namespace neap::formats
