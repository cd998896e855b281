#pragma once

// Reads what sinfo and squeue print. Free text comes last, before a terminator that nobody can guess.

#include <string>
#include <vector>

#include "base/error.h"
#include "slurm/node_reports.h"

namespace neap::slurm {

inline constexpr auto node_listing_format = "StateComplete:0|,NodeList:0";
Result<NodeReports> parse_node_listing(std::string_view text);

inline constexpr auto reason_listing_format = "NodeList:0|,Reason:0";
// Of `sinfo -R`.
Result<> add_reasons(NodeReports& nodes, std::string_view text, std::string_view terminator);

using JobId = Name<struct JobIdTag>;

struct Job {
  JobId id;
  std::string state;  // PENDING, CONFIGURING, RUNNING, ...
  int restarts = 0;
  std::vector<std::string> partitions;
  int node_count = 1;  // the least that it can do with
  bool can_be_requeued = false;
  std::vector<NodeName> nodes;
  std::vector<NodeName> required_nodes;
  std::string reason;
  std::string label;  // as squeue shows it: "15_1"
  bool is_batch = false;
  int cpus_per_node = 0;
  std::string features;
  std::string user;
  int cpus = 0;  // on all its nodes

  // For scontrol. An array's last task has the array's own id, which would mean all of its tasks.
  JobId handle() const { return label.contains('_') && !label.contains('[') ? JobId(label) : id; }
  bool is_pending() const { return state == "PENDING"; }
  // It holds its nodes, and has not begun to end.
  bool is_active() const {
    return state == "CONFIGURING" || state == "RUNNING" || state == "SUSPENDED" || state == "STOPPED";
  }
  bool operator==(const Job&) const = default;
};

inline constexpr auto job_listing_format =
    "JobID:0|,State:0|,RestartCnt:0|,Partition:0|,NumNodes:0|,BatchFlag:0|,Requeue:0|,NodeList:0|,ReqNodes:0|,Reason:0|"
    ","
    "JobArrayID:0|,MinCpus:0|,UserName:0|,NumCPUs:0|,Feature:0";
Result<std::vector<Job>> parse_job_listing(std::string_view text, std::string_view terminator);

}  // namespace neap::slurm
