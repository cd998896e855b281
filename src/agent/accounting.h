#pragma once

// When the head's slurmctld is told of slurmdbd. It would not start with one that it has never reached, so it runs
// without accounting until that has answered once.

#include "agent/boot.h"

namespace neap::agent {

// The boot step before slurmctld.
Result<> start_accounting(Boot& boot);
// For an agent that is restarted.
Result<> resume_accounting(Boot& boot);
// Before Slurm takes a new configuration.
Result<> follow_accounting(Boot& boot, const Accounting& before);
// Every second or so. Reports what is wrong, and restarts slurmctld when it can first have slurmdbd.
void tend_accounting(Boot& boot);

}  // namespace neap::agent
