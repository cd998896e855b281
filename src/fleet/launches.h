#pragma once

// Which instances are asked for, and which nodes get them.

#include "fleet/draft.h"

namespace neap::fleet {

void plan_launches(Draft& draft, std::span<const Assessed> nodes);

// What to record and do once a launch has been answered.
Plan settle(const Launch& launch, const PendingLaunch& asked, const provider::LaunchOutcome& outcome,
            const World& world, std::span<const Assessed> nodes);

std::set<InstanceId> claimed_instances(const Ledger& ledger);

}  // namespace neap::fleet
