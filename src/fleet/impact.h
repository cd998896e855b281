#pragma once

// What an update will do to a running cluster.

#include <span>

#include "protocol/store_documents.h"
#include "slurm/listings.h"

namespace neap::fleet {

enum class Takes { in_place, reload, restart, replacement };
std::string_view name_of(Takes takes);

struct Change {
  std::string action;  // create, update, replace or delete
  std::string kind;
  std::string name;
  std::string reason;
  Takes takes = Takes::in_place;
  std::vector<slurm::JobId> jobs;  // that run on a node
};

struct Impact {
  std::vector<Change> changes;         // of the file, and then of each node that goes
  std::vector<slurm::JobId> running;   // on nodes that go
  std::vector<slurm::JobId> stranded;  // pending, and with nowhere to run afterwards
  bool replaces_compute_nodes = false;
};

// `nodes` are those that have an instance.
Impact impact_of(const Spec& before, const Spec& next, std::span<const NodeStatus> nodes,
                 std::span<const slurm::Job> jobs);

}  // namespace neap::fleet
