#pragma once

#include <optional>
#include <string_view>

#include "formats/report.h"
#include "formats/yaml/node.h"

namespace neap::formats::yaml {

inline constexpr int deepest_nesting = 64;
// These two hold for the file, and again for the tree with its aliases expanded.
inline constexpr std::size_t most_bytes = std::size_t{4} << 20;
inline constexpr std::size_t most_values = 200'000;

struct Size {
  std::size_t values = 0;
  std::size_t bytes = 0;
  int depth = 0;
};

Size size_of(const Node& node);

// The file's one document. A repeated key is reported and dropped; after any other error there is no tree.
std::optional<Node> parse(std::string_view bytes, Report& report, int file = 0);

}  // namespace neap::formats::yaml
