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

// What Slurm is told of each node of a nodeset, the file's own settings included.
struct Size {
  int cpus = 0;
  int memory_mib = 0;
};
Size size_of(const Nodeset& nodeset);
// A kernel keeps up to a fifth of a small machine's memory. Slurm admits a node that has this much of its size.
inline constexpr int least_memory_percent = 75;

inline constexpr auto included_file = "included.conf";

// It includes `included_file` from its own directory if the cluster has one, and last the site's settings.
std::string render_slurm_conf(const ClusterName& cluster, const Scheduling& scheduling, const Site& site);
std::string render_cgroup_conf(const Scheduling& scheduling, const Site& site);
// slurmctld needs it too, to allocate the GPUs of a node that has yet to boot.
std::string render_gres_conf(const Scheduling& scheduling, const Site& site);

// With a number after it, a GPU's device file. Slurm hands out only GPUs that have one, so a node without the hardware
// has stand-ins. They are not named as a driver's, which would attract CUDA.
std::string_view gpu_device_prefix(const Site& site);

// The user's own PrologSlurmctld programs, which neap's hook runs in Slurm's place.
std::vector<std::string> user_prologs(const Scheduling& scheduling);

// One value of slurm.conf. The syntax has no way to write a double quote or a line end; readers refuse them.
std::string quote_value(std::string_view value);

}  // namespace neap::slurm
