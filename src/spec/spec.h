#pragma once

// A cluster as plain values, whatever file it came from.

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/name.h"
#include "spec/architecture.h"
#include "spec/aws_settings.h"
#include "spec/aws_storage.h"
#include "spec/gcp_settings.h"
#include "spec/services.h"

namespace neap {

using ClusterName = Name<struct ClusterNameTag>;
using NodeName = Name<struct NodeNameTag>;
using Dollars = double;

enum class ProviderKind { local, aws, gcp };
enum class Role { head, login, compute };

// What happens to a resource at `down`.
enum class Deletion { remove, keep };
// Whose files, variables and paths a node's scripts expect.
enum class Conventions { parallelcluster, toolkit };

enum class Scaling {
  all_or_nothing,         // the provider is asked for no fewer nodes than a job needs
  greedy_all_or_nothing,  // it gives what it has, and what completes no job is terminated
  best_effort,            // nodes are kept even if their job cannot start
};

// What becomes of running jobs when their nodes have to be replaced.
enum class UpdateStrategy { drain, terminate, compute_fleet_stop };

struct Script {
  std::string source;  // as the file gives it: a URL or a path
  std::vector<std::string> args;
  std::string digest;  // SHA-256 of the content, once the script travels in the store
  bool operator==(const Script&) const = default;
};

struct Actions {
  std::vector<Script> on_start;       // before storage and Slurm are set up
  std::vector<Script> on_configured;  // after that, before the node admits users or jobs
  std::vector<Script> on_updated;     // on a head or login node that an update leaves running
  bool operator==(const Actions&) const = default;
};

struct Shape {
  int vcpus = 0;
  int threads_per_core = 1;
  int memory_mib = 0;
  int gpus = 0;
  std::string gpu_model;  // as Slurm names it: "t4"
  Architecture architecture = Architecture::x86_64;
  bool operator==(const Shape&) const = default;
};

// What the nodes of one group have in common.
struct Machine {
  std::vector<std::string> instance_types;
  Actions actions;
  std::string scratch;  // a directory of the node's own that everyone may write
  AwsMachine aws;
  GcpMachine gcp;
  Architecture architecture = Architecture::x86_64;  // from the provider's catalogue, not the file
  std::string local_image;                           // on `local`, in place of the cluster's
  bool operator==(const Machine&) const = default;
};

struct SlurmSetting {
  std::string key;
  std::string value;
  bool operator==(const SlurmSetting&) const = default;
};
// One line of slurm.conf, or part of one.
using SlurmSettings = std::vector<SlurmSetting>;

// The nodes <prefix><first> to <prefix><first + count - 1>.
struct NodeRange {
  std::string prefix;
  int first = 1;
  int count = 0;
  std::int64_t weight = 1;
  std::vector<std::string> features;  // "gpu" is added for a shape that has one
  bool operator==(const NodeRange&) const = default;
};

struct Nodeset {
  std::string name;
  Machine machine;
  NodeRange static_nodes;
  NodeRange dynamic_nodes;
  bool multithreading = true;
  std::optional<int> schedulable_memory_mib;
  SlurmSettings settings;
  int attached_gpus = 0;  // besides those of the instance type
  std::string attached_gpu_model;
  Shape shape;  // the least of its instance types; from the provider's catalogue, not the file
  bool operator==(const Nodeset&) const = default;
};

struct Partition {
  std::string name;
  bool is_default = false;
  bool exclusive = false;
  std::vector<Nodeset> nodesets;
  SlurmSettings settings;
  std::vector<std::string> borrowed;  // hostlists of other partitions' nodes that are in this one too
  bool powers_down_on_idle = false;   // after a job, without waiting for the idle time
  int spare_nodes = 0;                // kept up and idle. The controller, not Slurm, then releases its idle nodes.
  bool operator==(const Partition&) const = default;
};

// Lines for slurm.conf that the user keeps in a file of their own.
struct IncludeFile {
  std::string source;   // as the file gives it: a URL or a path
  std::string content;  // filled in before the spec is stored
  bool operator==(const IncludeFile&) const = default;
};

struct Scheduling {
  std::vector<Partition> partitions;
  std::optional<Duration> idle_time;  // before a dynamic node is released; never, if absent
  Duration boot_timeout = 35min;      // of compute and login nodes
  bool by_memory = false;
  bool fast_start = true;
  std::vector<SlurmSettings> settings;  // the user's own lines
  IncludeFile included;
  std::string controller_name;  // the head's host name, if not "head"
  Accounting accounting;
  std::vector<std::string> gpu_checks;  // the groups whose GPUs are checked before each job
  bool operator==(const Scheduling&) const = default;
};

// Its nodes are <name>-1 to <name>-<count>.
struct LoginPool {
  std::string name;
  int count = 0;
  Machine machine;
  Duration grace = 10min;  // for the users of a node that is leaving
  int digits = 1;          // to which the numbers are padded
  bool operator==(const LoginPool&) const = default;
};

struct Mount {
  std::string name;
  std::string path;  // absolute and normal
  std::string kind;  // ebs, efs, fsx_lustre, fsx_openzfs, fsx_ontap or file_cache
  Deletion deletion = Deletion::keep;
  std::vector<std::string> groups;  // the names of those that mount it; all, if empty
  GcpShare gcp;
  AwsShare aws;
  AwsStore aws_store;  // nodes do not get it
  bool operator==(const Mount&) const = default;
};

// Read by the local provider alone.
struct LocalSettings {
  std::string image;  // a root directory; the host itself if empty
  bool operator==(const LocalSettings&) const = default;
};

// On what the instances of compute nodes cost.
struct Caps {
  std::optional<Dollars> per_hour;
  std::optional<Dollars> per_month;
  bool operator==(const Caps&) const = default;
};

struct Spec {
  ClusterName name;
  ProviderKind provider = ProviderKind::local;
  std::string user;  // the default user of the image
  bool user_has_sudo = true;
  bool user_home_is_local = false;  // each node has its own, outside /home
  Machine head;
  bool head_metadata_secured = true;  // only root, Slurm and the default user reach the head's metadata service
  Duration head_boot_timeout = 35min;
  std::vector<LoginPool> login_pools;
  Scheduling scheduling;
  std::vector<Mount> mounts;
  std::vector<std::string> disposable;  // storage that `down` keeps, but the file's own tool would delete
  bool keeps_cloud_host_names = false;  // on compute nodes, in place of their Slurm names
  bool keeps_whole_logs = false;        // rather than rotating them
  Conventions conventions = Conventions::parallelcluster;
  Scaling scaling = Scaling::all_or_nothing;
  UpdateStrategy update_strategy = UpdateStrategy::drain;
  Logins logins;
  std::string munge_key_secret;  // if empty, the head node makes the key
  Duration hold_failed_nodes{};  // for debugging, before their instances are terminated
  Caps caps;
  std::vector<std::string> fallback_queues;  // those that take on-demand instances when Spot has none
  LocalSettings local;
  AwsSettings aws;
  GcpSettings gcp;
  bool operator==(const Spec&) const = default;
};

std::string_view name_of(ProviderKind provider);
std::string_view name_of(Role role);
std::string_view name_of(Deletion deletion);
std::string_view name_of(Conventions conventions);
std::string_view name_of(GcpMarket market);
std::string_view name_of(GcpStoreKind kind);
// These two as a file spells them.
std::string_view name_of(Scaling scaling);
std::string_view name_of(UpdateStrategy strategy);
std::optional<ProviderKind> parse_provider(std::string_view text);

}  // namespace neap
