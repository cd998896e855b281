#pragma once

#include "deploy/deployer.h"
#include "fleet/impact.h"

namespace neap::cli {

// What a changed file does to a running cluster, beyond its resources.
struct Forecast {
  std::vector<fleet::Change> changes;
  std::vector<slurm::JobId> jobs;
  std::vector<Finding> findings;
  std::optional<Error> refusal;
};

Forecast forecast_for(provider::Cluster& cluster, const deploy::Proposal& proposal, bool skips_canaries);

}  // namespace neap::cli
