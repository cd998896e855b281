#pragma once

// The check of a node's GPUs before each job.

#include "agent/boot.h"

namespace neap::agent {

// Tells the hook what to check, and which prologs of the user's to run.
Result<> install_job_prolog(const Boot& boot);
// As Slurm's Prolog. Gives an exit status.
int run_job_prolog();
// What a check has found since the node booted.
std::optional<Defect> found_defect();

// Pure: what is wrong, by the output of nvidia-smi's query of each GPU's index and uncorrected errors.
std::optional<std::string> fault_in_listing(const Output& listing, int gpus);
// And by that of dcgmi diag, which also exits with an error where it cannot test.
std::optional<std::string> fault_in_diagnosis(const Output& diagnosis);

}  // namespace neap::agent
