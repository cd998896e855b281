#pragma once

#include "formats/yaml/node.h"

namespace neap::formats::yaml {

// A document that parses to the same values.
Result<std::string> emit(const Node& root);

}  // namespace neap::formats::yaml
