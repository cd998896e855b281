#pragma once

#include "fleet/condition.h"

namespace neap::fleet {

// Why a node in one of the failed conditions failed.
Error cause_of(const Assessed& failed);

// The node's next setback, counting the one before.
Setback suffer(const Node& node, Error cause, Time now);

// A failed boot is held for longer each time, unless the node's configuration has changed since.
Time end_of_hold(const Setback& setback, const Goal& goal);

}  // namespace neap::fleet
