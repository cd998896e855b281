#pragma once

#include "fleet/condition.h"
#include "protocol/store_documents.h"

namespace neap::fleet {

// The cluster's state, capacity, nodes and findings. `troubles` are the controller's own.
Status summarise(std::span<const Assessed> nodes, std::vector<Finding> troubles, bool has_been_ready);

}  // namespace neap::fleet
