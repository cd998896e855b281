#pragma once

// Reads what sinfo and squeue print. The formats hold no text that a user or an operator chose, so none can be forged.

#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "slurm/node_state.h"
#include "spec/spec.h"

namespace neap::slurm {

using NodeStates = std::map<NodeName, NodeState>;

inline constexpr auto node_listing_format = "StateComplete:0|,NodeList:0";
Result<NodeStates> parse_node_listing(std::string_view text);

// Of `sinfo -R` with the format "NodeList:0|,Reason:0|<terminator>": the nodes whose reason starts with `prefix`.
// A reason is free text, so the terminator must be one that nobody can guess.
Result<std::vector<NodeName>> parse_reason_listing(std::string_view text, std::string_view terminator,
                                                   std::string_view prefix);

struct Job {
  std::string id;
  std::string state;  // PENDING, CONFIGURING, RUNNING, ...
  int restarts = 0;
  std::vector<std::string> partitions;
  bool operator==(const Job&) const = default;
};

inline constexpr auto job_listing_format = "JobID:0|,State:0|,RestartCnt:0|,Partition:0";
Result<std::vector<Job>> parse_job_listing(std::string_view text);

}  // namespace neap::slurm
