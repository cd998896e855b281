#pragma once

// The image builders among the leftovers.

#include "provider/provider.h"

namespace neap::cli {

inline constexpr auto image_maker = "neap-image";

// By image, the builders that have nothing more to do, with their identities. A build under way has none.
Result<std::vector<provider::Remains>> idle_builders(const provider::Location& location);

}  // namespace neap::cli
