#pragma once

#include <map>
#include <span>

#include "slurm/installation.h"
#include "slurm/listings.h"
#include "slurm/node_records.h"

namespace neap::slurm {

// In the order in which a plan makes them.
enum class Transition {
  // Down, with its address taken away. Slurm keeps knocking there for seconds to end the node's jobs, and would end a
  // requeued job on the next instance to get that address.
  cut_off,
  down,
  drain,
  power_down_force,
  power_down,
  resume,
  power_up,
};
std::string_view name_of(Transition transition);

enum class JobChange {
  requeue,    // its processes get SIGTERM, and KillWait to save their work
  start_now,  // ends the two minutes for which Slurm holds a requeued job back
  release,
};

Result<Version> read_version(const Installation& slurm);
// On the head, without connecting to it.
bool slurmctld_listens();
// Whether slurmctld has read its configuration, and answers.
Result<> ping(const Installation& slurm);
// UP, DOWN, DRAIN or INACTIVE, by name.
Result<std::map<std::string, std::string>> read_partition_states(const Installation& slurm);
// No Reason, Comment or Extra can forge what these give.
Result<NodeReports> read_nodes(const Installation& slurm);
Result<NodeState> read_node_state(const Installation& slurm, const NodeName& node);
Result<std::vector<NodeRecord>> read_node_records(const Installation& slurm);
// `filter` is more arguments for squeue.
Result<std::vector<Job>> read_jobs(const Installation& slurm, std::vector<std::string> filter = {});
// Neither is atomic: after a failure, read again. The first three transitions take a reason.
Result<> change_nodes(const Installation& slurm, std::span<const NodeName> nodes, Transition transition,
                      std::string_view reason = {});
Result<> change_jobs(const Installation& slurm, std::span<const JobId> jobs, JobChange change);

}  // namespace neap::slurm
