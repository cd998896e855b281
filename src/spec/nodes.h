#pragma once

// The nodes of a spec, and each one's own configuration.

#include <string>
#include <vector>

#include "spec/spec.h"

namespace neap {

// Nodes that are launched alike: "head", "login:<pool>" or "<partition>/<nodeset>".
using GroupName = Name<struct GroupNameTag>;

inline const NodeName head_node{"head"};
inline const GroupName head_group{"head"};

struct Group {
  GroupName name;
  Role role = Role::compute;
  Machine machine;
  Shape shape;           // of compute nodes
  SlurmSettings sizing;  // what Slurm is told of their CPUs and GPUs, beyond the shape
  Duration grace{};      // of login nodes
  std::vector<NodeName> static_nodes;
  std::vector<NodeName> dynamic_nodes;
};

// All that an agent needs to set its node up, but for secrets and addresses.
struct NodeConfig {
  ClusterName cluster;
  Role role = Role::compute;
  std::string user;
  bool user_has_sudo = true;
  bool user_home_is_local = false;
  bool metadata_secured = false;
  bool keeps_cloud_host_names = false;
  bool keeps_whole_logs = false;
  Machine machine;
  Shape shape;
  Duration boot_timeout{};
  std::vector<Mount> mounts;
  Scheduling scheduling;  // without any group's machine
  GroupName group;
  SlurmSettings sizing;
  Conventions conventions = Conventions::parallelcluster;
  std::string region;
  std::string local_image;
  bool allows_imds_v1 = false;
  Logins logins;
  bool operator==(const NodeConfig&) const = default;
};

GroupName group_name_of(const LoginPool& pool);
// The head, then login pools, then nodesets.
std::vector<Group> groups_of(const Spec& spec);
// Without `scheduling`, which is the same for all nodes and can be large.
NodeConfig config_of(const Spec& spec, const Group& group);
Scheduling without_machines(Scheduling scheduling);
GcpMachine without_labels(GcpMachine machine);
// The part of it that a running node cannot take on: if this changes, the node is replaced.
NodeConfig fixed_part_of(NodeConfig config);
// The part of it that can fail a boot wherever it runs, and so is tried on a canary first.
NodeConfig recipe_of(const NodeConfig& config);
// The groups of `next` that must boot on a canary first: one for each recipe that `before` does not have.
std::vector<Group> groups_to_prove(const Spec& before, const Spec& next);
// Slurm ends the jobs on a node for which these change.
SlurmSettings sizing_of(const Nodeset& nodeset);

std::string head_name(const Scheduling& scheduling);

struct RangeOfNodeset {
  const Nodeset* nodeset = nullptr;
  const NodeRange* range = nullptr;
};

// Those with at least one node.
std::vector<RangeOfNodeset> ranges_in(const Scheduling& scheduling);
std::vector<NodeName> names_in(const NodeRange& range);
// Always with brackets: "q-dy-c-[1-1]".
std::string hostlist_in(const NodeRange& range);

// Shell patterns that between them match every node's name.
std::vector<std::string> node_patterns(const Spec& spec);

// The head's, each pool's and each nodeset's.
std::vector<Machine*> machines_in(Spec& spec);

}  // namespace neap
