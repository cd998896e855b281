#pragma once

// The last look before slurmctld is given a slurm.conf that would abort jobs. The controller asks for one only when no
// job needs what goes, but Slurm may have moved on: a slurmctld that is killed forgets that nodes were set down, and
// one that powers a node down does too. The controller mends that within a pass, and spares the job Slurm's delay.

#include <set>
#include <span>

#include "slurm/listings.h"

namespace neap::slurm {

// Then the change is made anyway: it may be what a slurmctld that does not answer needs.
inline constexpr Duration longest_wait_to_redefine = 1min;

// What is removed or resized.
struct Redefinition {
  std::set<NodeName> nodes;
  std::set<std::string> partitions;
  bool empty() const { return nodes.empty() && partitions.empty(); }
};

Redefinition redefinition_between(const Scheduling& before, const Scheduling& after);
// No job has any of it, and none can get it in the next moment.
bool is_harmless(const Redefinition& redefinition, const NodeReports& nodes, std::span<const Job> jobs);

}  // namespace neap::slurm
