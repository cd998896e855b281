#pragma once

// Keeps some of a queue's nodes up and idle, and releases the others in Slurm's place.

#include "fleet/draft.h"

namespace neap::fleet {

std::map<GroupName, Reserve> reserves_of(const Spec& spec);

void plan_spares(Draft& draft, std::span<const Assessed> nodes);

}  // namespace neap::fleet
