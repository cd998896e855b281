#pragma once

// What is done for a node in each condition.

#include "fleet/draft.h"

namespace neap::fleet {

void plan_remedies(Draft& draft, std::span<const Assessed> nodes);

// The most nodes that are given up in a minute for their silence alone, should the head be the one that is cut off.
int repair_allowance(std::size_t instances);

}  // namespace neap::fleet
