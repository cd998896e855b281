#pragma once

#include <optional>
#include <string_view>

#include "provider/known_shapes.h"

namespace neap::provider {

// The shape of a Compute Engine machine type, without asking Google. None if the name is not that of a machine type.
std::optional<KnownShape> gce_shape(std::string_view machine_type);

}  // namespace neap::provider
