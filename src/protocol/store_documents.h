#pragma once

// What the operator and the controller exchange through the store.

#include <string>
#include <vector>

#include "base/finding.h"
#include "protocol/node_messages.h"
#include "protocol/spend.h"

namespace neap {

namespace store_key {
inline constexpr auto lease = "lease.json";
inline constexpr auto desired = "desired.json";
// Apart from the spec, so that a new price is no update.
inline constexpr auto prices = "prices.json";
// The controller may write only below this.
inline constexpr auto reports = "reports";
inline constexpr auto status = "reports/status.json";
inline constexpr auto events = "reports/events.json";
inline std::string boot_log(const NodeName& node) { return fmt::format("{}/logs/{}.log", reports, node); }
inline constexpr auto scripts = "scripts";
inline std::string script(std::string_view digest) { return fmt::format("{}/{}", scripts, digest); }
inline constexpr auto programs = "programs";
inline std::string program(std::string_view digest) { return fmt::format("{}/{}", programs, digest); }
// Public SSH keys of operators, which the head admits as the cluster's user.
inline constexpr auto operator_keys = "operator-keys";
}  // namespace store_key

// What the operator asks of the cluster.
struct Desired {
  Incarnation incarnation;
  Spec spec;  // the one that the cluster serves
  // While an update is under way, the spec before or after. Its nodes can be launched too.
  std::optional<Spec> other;
  std::string trial;  // if set, the controller proves `other`, and reports its verdict under this id
  bool skips_canaries = false;
  std::string program;  // SHA-256 of the binary that x86-64 nodes are to run
  int revision = 0;     // counts the updates
  bool stopped = false;
  int starts = 0;  // each `start` ends all backoff
  std::string arm64_program;
  bool operator==(const Desired&) const = default;
};

// Empty if the cluster has never had such nodes.
auto& program_for(std::convertible_to<const Desired&> auto& desired, Architecture architecture) {
  return architecture == Architecture::arm64 ? desired.arm64_program : desired.program;
}

enum class ClusterState { creating, ready, updating, degraded, failed, deleting };

struct LeaseRecord {
  std::string holder;   // for people: "ada@laptop"
  std::string process;  // for telling, on the same machine, whether the holder still lives
  Time expires;
  ClusterState purpose = ClusterState::creating;
};

struct NodeStatus {
  NodeName name;
  Role role = Role::compute;
  std::string condition;
  std::string slurm_state;
  InstanceId instance;
  Address address;
  std::string config;  // the digest that its agent has
  std::string step;    // while it boots
  GroupName group;
  std::string machine;  // the digest of its configuration's fixed part
  std::string slurm;    // its release
  bool operator==(const NodeStatus&) const = default;
};

struct Capacity {
  int configured = 0;
  int usable = 0;
  bool operator==(const Capacity&) const = default;
};

// The load balancer in front of a login pool.
struct PoolStatus {
  std::string name;     // the pool's
  std::string address;  // a DNS name
  std::string scheme;   // "internet-facing" or "internal"
  bool operator==(const PoolStatus&) const = default;
};

struct Status {
  Time written;
  InstanceId head;  // whose controller wrote it
  ClusterState state = ClusterState::creating;
  Capacity capacity;
  std::vector<NodeStatus> nodes;  // those with an instance
  std::vector<Finding> findings;
  std::vector<std::string> operator_keys;  // those in the store that the head has admitted
  std::vector<std::string> host_keys;      // the head's, for SSH
  std::map<GroupName, Capacity> nodesets;
  std::vector<PoolStatus> login_pools;  // those that have an address of their own
  std::string heeds;                    // the digest of the Desired that all this is measured against
  std::string program;                  // SHA-256 of the controller's binary
  Verdict verdict;
  bool applied = false;        // every node that stays and answers has its configuration
  bool settled = false;        // and those that are to be up are up
  std::optional<Spend> spend;  // if the controller has any prices
  bool operator==(const Status&) const = default;
};

// Something that the controller did, and why.
struct Event {
  Time at;
  std::string code;
  std::string message;
  std::string nodes;  // a hostlist
  int count = 0;
  bool operator==(const Event&) const = default;
};

struct EventLog {
  std::vector<Event> events;  // the latest, oldest first
};

// What NEAP_HOME remembers of a cluster in a cloud.
struct Whereabouts {
  ProviderKind provider = ProviderKind::local;
  std::string region;
  std::string project;
};

// The controller rewrites an unchanged status this often, so an older one means that it has stopped.
inline constexpr Duration status_period = 30s;

std::string_view name_of(ClusterState state);
std::string digest_of(const Desired& desired);
std::string digest_of(const Spec& spec);
std::string digest_of(const NodeConfig& config);
std::string digest_of(const Scheduling& scheduling);
// Of the part that only a new instance can change.
std::string machine_digest(const NodeConfig& config);

}  // namespace neap
