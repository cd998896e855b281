#pragma once

#include "deploy/deployer.h"
#include "slurm/listings.h"

namespace neap::cli {

// What a changed file does beyond the resources.
struct Impact {
  std::vector<deploy::Step> nodes;  // those that are up, and that the controller will replace or remove
  std::vector<std::string> jobs;    // that this could end
};

Result<Impact> impact_of(provider::Cluster& cluster, const deploy::Proposal& proposal);
Error refusal_for(std::vector<std::string> jobs);

// Those that run, and those that wait in a queue that `next` does not have.
std::vector<std::string> jobs_at_risk(std::span<const slurm::Job> jobs, const Spec& before, const Spec& next);

}  // namespace neap::cli
