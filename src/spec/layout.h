#pragma once

// What Slurm is told of the nodes while the file changes. Slurm ends the jobs of a node that is removed or resized, and
// of a partition that is removed, so those keep their old definitions until no job needs them.

#include <set>

#include "spec/nodes.h"

namespace neap {

struct Holdover {
  std::string partition;
  Nodeset nodeset;  // as it was
  std::set<NodeName> nodes;
  bool operator==(const Holdover&) const = default;
};

struct Layout {
  Scheduling wanted;  // without machines
  std::vector<Holdover> holdovers;
  std::set<NodeName> freed;       // former holdovers, which must get no job until slurmctld has heard of that
  std::set<std::string> retired;  // partitions that take no new jobs
  // Those of them that no job is seen to need. A running job that was submitted to several partitions shows only one,
  // and is ended all the same if another goes; so they go only while no job runs.
  std::set<std::string> hidden;
  bool operator==(const Layout&) const = default;
};

Layout with_wanted(const Layout& before, Scheduling wanted);
Layout without_holdovers(Layout layout, const std::set<NodeName>& free);
// What slurm.conf says meanwhile.
Scheduling in_force(const Layout& layout);

// How a change of slurm.conf takes hold.
enum class Uptake { none, reload, restart };
Uptake uptake_of(const Scheduling& before, const Scheduling& after);
// slurmd need not hear of nodes that go, nor of other nodes' sizes.
bool concerns_slurmd(const Scheduling& before, const Scheduling& after);

}  // namespace neap
