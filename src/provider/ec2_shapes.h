#pragma once

#include <optional>
#include <string_view>

#include "provider/known_shapes.h"

namespace neap::provider {

// The shape of an EC2 instance type, without asking AWS. None if the name is not that of an instance type.
std::optional<KnownShape> ec2_shape(std::string_view instance_type);

}  // namespace neap::provider
