#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/report.h"

namespace neap::formats::yaml {

enum class Kind { null, scalar, list, map };

struct Entry;

// Aliases and merges are already expanded. A scalar stays text until its reader says which type it wants.
struct Node {
  Kind kind = Kind::null;
  Position position;
  std::string text;
  bool bare = false;                      // neither quoted nor a block, so YAML's own number forms apply
  std::optional<Position> text_position;  // if the text is laid out in the file as it is here
  std::vector<Node> items;
  std::vector<Entry> entries;  // in the order of the file; no key twice

  const Entry* find(std::string_view key) const;
};

struct Entry {
  std::string key;
  Position position;
  Node value;
};

// Of a byte of a scalar's text, as near as can be told.
inline Position position_in(const Node& node, std::size_t offset) {
  if (!node.text_position) return node.position;
  Position position = *node.text_position;
  for (const char c : std::string_view(node.text).substr(0, offset)) {
    if ((c & 0xc0) != 0x80) ++position.column;
    if (c == '\n') position = {position.line + 1, node.text_position->column, position.file};
  }
  return position;
}

inline const Entry* Node::find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key == key) return &entry;
  }
  return nullptr;
}

}  // namespace neap::formats::yaml
