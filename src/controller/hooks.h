#pragma once

// The programs that slurmctld runs. Each gives its exit status.

namespace neap::controller {

// Slurm looks at a job whose nodes are booting only every 30 s, or when its PrologSlurmctld ends. So this one ends
// just when the nodes are ready. It fails only if the user's own prolog does.
int run_prolog_hook();

// ResumeProgram, SuspendProgram and ResumeFailProgram. It only wakes the controller, which reads what Slurm wants.
int run_power_hook();

}  // namespace neap::controller
