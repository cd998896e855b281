#pragma once

#include "deploy/deployer.h"
#include "slurm/listings.h"

namespace neap::cli {

// A changed file replaces the head and the nodes. This fails while that could cost a job.
Result<> check_no_job_is_at_risk(provider::Cluster& cluster, const deploy::Proposal& proposal);

// Those that run, and those that wait in a queue that `next` does not have.
std::vector<std::string> jobs_at_risk(std::span<const slurm::Job> jobs, const Spec& before, const Spec& next);

}  // namespace neap::cli
