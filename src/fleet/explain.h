#pragma once

// Why a job waits, and why a node is as it is. The cause comes first.

#include <span>

#include "protocol/store_documents.h"
#include "slurm/listings.h"

namespace neap::fleet {

struct Evidence {
  const Spec& spec;
  const Status& status;
  std::span<const Event> events;
  Prices prices;
};

std::vector<Finding> explain(const slurm::Job& job, const Evidence& evidence);
std::vector<Finding> explain(const NodeName& node, const Evidence& evidence);

}  // namespace neap::fleet
