#pragma once

#include "base/error.h"
#include "spec/nodes.h"

namespace neap::provider::aws {

// Stops what the image does by itself and would get in neap's way, and applies the file's limits on users.
Result<> take_over_image(const NodeConfig& config);

}  // namespace neap::provider::aws
