#pragma once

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
  bool bare = false;  // neither quoted nor a block, so YAML's own number forms apply
  std::vector<Node> items;
  std::vector<Entry> entries;  // in the order of the file; no key twice

  const Entry* find(std::string_view key) const;
};

struct Entry {
  std::string key;
  Position position;
  Node value;
};

inline const Entry* Node::find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key == key) return &entry;
  }
  return nullptr;
}

}  // namespace neap::formats::yaml
