#pragma once

#include <optional>
#include <string_view>

#include "spec/spec.h"

namespace neap::provider {

struct KnownShape {
  Shape shape;
  bool estimated = false;  // from the name alone: the tables do not hold this type
};

// The shape of a cloud's instance type, without asking the cloud. None if the name is not that of an instance type.
std::optional<KnownShape> known_shape(std::string_view instance_type);

}  // namespace neap::provider
