#pragma once

#include "slurm/listings.h"

namespace neap::fleet {

// Why no nodes of the spec can ever run the job, as far as that is certain: "it needs 5 nodes, and its queue has 4".
// Nothing is certain of a job that also names a queue which the spec does not have.
std::optional<std::string> misfit_of(const slurm::Job& job, const Spec& spec);

bool has_queue(const Spec& spec, const std::string& name);

}  // namespace neap::fleet
