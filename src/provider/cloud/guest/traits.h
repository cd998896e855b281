#pragma once

#include "provider/node_environment.h"

namespace neap::provider {

// What the system below `root` says of itself.
Traits read_traits(const Path& root);

}  // namespace neap::provider
