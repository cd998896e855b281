#pragma once

// Google presses a Spot VM's power button as it gives notice, and cuts the power 30 s later. Left to itself, the VM
// would end its jobs at once, before the agent could tell the controller or the jobs save their work.

#include "provider/gcp/client/metadata.h"

namespace neap::provider::gcp {

bool is_preempted(Metadata& metadata);
// Starts a unit that, at a shutdown, must stop before the agent and Slurm do.
Result<> arm_preemption_delay();
// What that unit runs as it stops.
int delay_if_preempted();

}  // namespace neap::provider::gcp
