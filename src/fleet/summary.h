#pragma once

#include "fleet/classify.h"

namespace neap::fleet {

// An update does not wait longer than this for a node that does not answer.
inline constexpr Duration longest_wait_for_a_node = 8s;

// The cluster's state, capacity, nodes and findings. `troubles` are the controller's own. `unsettled` is the state of a
// cluster that has yet to settle after its creation or an update.
Status summarise(const World& world, std::span<const Assessed> nodes, std::vector<Finding> troubles,
                 std::optional<ClusterState> unsettled);

}  // namespace neap::fleet
