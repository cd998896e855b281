#pragma once

// What the operator and the controller exchange through the store.

#include <string>
#include <vector>

#include "base/finding.h"
#include "protocol/node_messages.h"

namespace neap {

namespace store_key {
inline constexpr auto lease = "lease.json";
inline constexpr auto desired = "desired.json";
// The controller may write only below this.
inline constexpr auto reports = "reports";
inline constexpr auto status = "reports/status.json";
inline std::string boot_log(const NodeName& node) { return fmt::format("{}/logs/{}.log", reports, node); }
inline constexpr auto scripts = "scripts";
inline std::string script(std::string_view digest) { return fmt::format("{}/{}", scripts, digest); }
inline constexpr auto programs = "programs";
inline std::string program(std::string_view digest) { return fmt::format("{}/{}", programs, digest); }
// Public SSH keys of operators, which the head admits as the cluster's user.
inline constexpr auto operator_keys = "operator-keys";
}  // namespace store_key

struct Desired {
  Incarnation incarnation;
  Spec spec;
  bool operator==(const Desired&) const = default;
};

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
  bool operator==(const NodeStatus&) const = default;
};

struct Capacity {
  int configured = 0;
  int usable = 0;
  bool operator==(const Capacity&) const = default;
};

struct Status {
  Time written;
  InstanceId head;  // whose controller wrote it
  std::string spec_digest;
  ClusterState state = ClusterState::creating;
  Capacity capacity;
  std::vector<NodeStatus> nodes;  // those with an instance
  std::vector<Finding> findings;
  std::vector<std::string> operator_keys;  // those in the store that the head has admitted
  std::vector<std::string> host_keys;      // the head's, for SSH
  bool operator==(const Status&) const = default;
};

// What NEAP_HOME remembers of a cluster in a cloud.
struct Whereabouts {
  ProviderKind provider = ProviderKind::local;
  std::string region;
};

// The controller rewrites an unchanged status this often, so an older one means that it has stopped.
inline constexpr Duration status_period = 30s;

std::string_view name_of(ClusterState state);
std::string digest_of(const Spec& spec);
std::string digest_of(const NodeConfig& config);

}  // namespace neap
