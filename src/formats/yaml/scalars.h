#pragma once

// YAML 1.1's scalars. Quoted numbers and booleans count too.

#include <cstdint>
#include <optional>

#include "formats/yaml/node.h"

namespace neap::formats::yaml {

// Also yes, no, on, off, 1 and 0.
std::optional<bool> to_boolean(const Node& node);

// A bare 010 is 8, 0x10 is 16, 1_000 is 1000 and 1:30 is 90. Never infinite or NaN.
std::optional<double> to_number(const Node& node);

// Cuts off a fraction, and saturates rather than overflows.
std::optional<std::int64_t> to_integer(const Node& node);

}  // namespace neap::formats::yaml
