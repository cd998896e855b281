#pragma once

// Slurm's configuration files, from plain values.

#include <string>
#include <vector>

#include "slurm/installation.h"
#include "spec/nodes.h"

namespace neap::slurm {

// What the rendering needs to know of the machines.
struct Site {
  Version version;
  Address head;
  bool has_cgroups = false;
  bool has_own_hardware = false;  // else a node may claim any size
};

inline constexpr auto slurmctld_log = "/var/log/slurmctld.log";
inline constexpr auto slurmd_log = "/var/log/slurmd.log";
inline constexpr auto slurmd_pid_file = "/run/slurmd.pid";
inline constexpr auto slurmd_spool = "/var/spool/slurmd";

std::string render_slurm_conf(const ClusterName& cluster, const Scheduling& scheduling, const Site& site);
std::string render_cgroup_conf(const Scheduling& scheduling, const Site& site);
std::string render_gres_conf(const Shape& shape, const std::vector<Path>& gpu_devices);

// The user's own PrologSlurmctld programs, which neap's hook runs in Slurm's place.
std::vector<std::string> user_prologs(const Scheduling& scheduling);

// One value of slurm.conf. The syntax has no way to write a double quote or a line end; readers refuse them.
std::string quote_value(std::string_view value);

}  // namespace neap::slurm
