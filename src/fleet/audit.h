#pragma once

// What Slurm's own account of its nodes says about lost capacity, whoever manages the cluster.

#include <span>

#include "protocol/store_documents.h"
#include "slurm/node_records.h"

namespace neap::fleet {

struct Audit {
  Capacity capacity;
  std::vector<Finding> findings;  // one for each cause, the gravest first
  // Those that `state=power_down` returns to service, with no job or instance to lose and nobody's choice undone.
  std::vector<NodeName> curable;
};

// A node that failed at or before `settled`, a local time as scontrol prints it, has outlasted its manager's backoff.
Audit audit(std::span<const slurm::NodeRecord> records, std::string_view settled);

}  // namespace neap::fleet
