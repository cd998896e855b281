#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace neap::provider::aws {

// An element, without attributes or namespaces, which AWS's replies do not need.
struct Xml {
  std::string name;
  std::string text;
  std::vector<Xml> children;

  // The first child of that name, or an empty element.
  const Xml& operator[](std::string_view child) const;
  bool exists() const { return !name.empty(); }
};

// Gives the root element.
Result<Xml> parse_xml(std::string_view text);

}  // namespace neap::provider::aws
