#pragma once

// A slurmctld that is ending drops the launches of batch jobs, yet saves those jobs as running. A job whose
// PrologSlurmctld has not ended is safe: the next slurmctld runs that again. So neap's prolog ends only through this
// gate. The gate is a lock, so it opens when its holder dies.

#include "base/files.h"

namespace neap::slurm {

// For the prolog, as its last step. Waits while the gate is closed or slurmctld is ending.
void pass_start_gate();

// It stays closed as long as the result is kept.
Result<Fd> close_start_gate();

}  // namespace neap::slurm
