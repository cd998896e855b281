#pragma once

#include <span>

#include "slurm/installation.h"
#include "slurm/listings.h"

namespace neap::slurm {

enum class Transition { power_up, power_down, power_down_asap, power_down_force, resume, down };

std::string_view name_of(Transition transition);

// What makes squeue print the listing that parse_job_listing reads.
std::vector<std::string> job_listing_arguments();

Result<Version> read_version(const Installation& slurm);
Result<NodeStates> read_nodes(const Installation& slurm);
Result<std::vector<NodeName>> read_nodes_with_reason(const Installation& slurm, std::string_view prefix);
Result<std::vector<Job>> read_jobs(const Installation& slurm);
// Not atomic: after a failure, read the nodes again. Only `down` takes a reason.
Result<> change_nodes(const Installation& slurm, std::span<const NodeName> nodes, Transition transition,
                      std::string_view reason = {});

}  // namespace neap::slurm
