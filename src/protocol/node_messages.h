#pragma once

// What agents and Slurm's hooks exchange with the controller.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/document.h"
#include "spec/nodes.h"

namespace neap {

using InstanceId = Name<struct InstanceIdTag>;
// One life of a cluster's name, from `up` to `down`.
using Incarnation = Name<struct IncarnationTag>;

// An instance's user data. Anyone on the node may read it, so it holds no secret.
struct BootData {
  ProviderKind provider = ProviderKind::local;
  Role role = Role::compute;
  Address controller;       // the head knows its own
  std::string fingerprint;  // of the controller's key; the head has it on its volume
  std::string program;      // SHA-256 of the binary, where the node has to fetch it
  // Only for a head in a cloud, which has nobody to ask.
  ClusterName cluster;
  std::string volume;  // the provider's id of the state volume
  Architecture architecture = Architecture::x86_64;
  // Only for a machine that is in no cluster, but builds or checks an image.
  std::string image;
  Duration image_timeout{};
  std::string proxy;  // through which the head reaches the cloud
  bool operator==(const BootData&) const = default;
};

namespace route {
inline constexpr std::string_view enrol = "/v1/enrol";    // Enrolment -> Admission; 503 means try again
inline constexpr std::string_view report = "/v1/report";  // Report -> nothing
inline constexpr std::string_view watch = "/v1/watch";    // Watch -> Update, once there is news
inline constexpr std::string_view prolog = "/v1/prolog";  // JobStart -> nothing, once the job may start
inline constexpr std::string_view wake = "/v1/wake";
// GET, for anyone: the binary.
constexpr std::string_view program_for(Architecture architecture) {
  return architecture == Architecture::arm64 ? "/v1/program/arm64" : "/v1/program";
}
}  // namespace route

struct Enrolment {
  InstanceId instance;
  std::string public_key;
};

struct Admission {
  NodeName node;
  std::string certificate;
};

enum class Phase { booting, ready, failed };

// Whether an update's Slurm configuration and canaries work.
struct Verdict {
  std::string trial;
  std::optional<Error> failure;
  bool operator==(const Verdict&) const = default;
};

// What a check before a job has found. Such a node is replaced.
struct Defect {
  Error cause;
  std::string job;
  bool operator==(const Defect&) const = default;
};

struct AgentState {
  std::int64_t sequence = 0;  // messages can overtake each other; the highest wins
  Phase phase = Phase::booting;
  std::string step;
  std::optional<Error> failure;
  std::string config;                   // the digest of the last Assignment that it has worked through
  std::string layout;                   // that of the Scheduling which its Slurm daemon has
  std::optional<Error> update_failure;  // of that Assignment
  std::string program;                  // SHA-256 of its binary, once it has booted
  std::string slurm;                    // its release: "22.05"
  bool reclaimed = false;               // the provider is about to take the instance back
  bool vacant = false;                  // it was told to leave, and no user or job is left
  Verdict verdict;                      // the head's, of a Trial
  Architecture architecture = Architecture::x86_64;
  std::vector<Error> troubles;  // with services that jobs can do without
  std::optional<Defect> defect;
  bool operator==(const AgentState&) const = default;
};

// Starts the console line on which an agent repeats its failure as a document, for when no controller can hear it.
inline constexpr std::string_view console_failure_mark = "neap-boot-failed: ";

// The one that ended the latest boot.
std::optional<Error> failure_on_console(std::string_view console);
// Only the end of a longer boot log is kept.
inline constexpr std::size_t boot_log_limit = std::size_t{256} << 10;

struct Report {
  AgentState state;
  std::string log;  // what the boot log has gained
};

// How much of the table of addresses an agent has.
struct HostsCursor {
  std::string epoch;  // one run of the controller
  std::int64_t version = 0;
  bool operator==(const HostsCursor&) const = default;
};

// Also the agent's receipt for the last Update, and its heartbeat.
struct Watch {
  AgentState state;
  HostsCursor hosts;
  std::string config_digest;  // of the last Assignment that it has received
  std::string orders;         // the stamp of the last Orders
};

struct HostsDelta {
  HostsCursor reaches;
  bool complete = false;                  // replaces the table, rather than changing it
  std::map<NodeName, Address> addresses;  // an empty address withdraws the name
  bool operator==(const HostsDelta&) const = default;
};

struct Assignment {
  NodeConfig config;
  std::string digest;
  std::string munge_key;
  std::vector<std::string> node_patterns;  // between them they match every node's name: "q-dy-c-*"
  std::string machine;                     // the digest of the configuration's fixed part
  std::string layout;                      // and that of its scheduling
  int revision = 0;
  std::string site_settings;
  std::map<std::string, std::string> host_keys;  // a login pool's, by file name
  std::string head_slurm;                        // the release that the node's own must go with, if known
  bool is_canary = false;                        // it boots as any node of its group, but takes no work
  std::map<std::string, std::string> passwords;  // by the names of their secrets; only those that the node needs
  bool operator==(const Assignment&) const = default;
};

// A configuration that the head is to try on a slurmctld of no consequence.
struct Trial {
  std::string id;
  Scheduling scheduling;
  bool operator==(const Trial&) const = default;
};

// What a node is to do besides keeping its configuration.
struct Orders {
  std::string stamp;    // differs whenever the rest does
  std::string program;  // SHA-256 of the binary that it is to run
  Time leaves;          // if set, the node is terminated by then
  std::optional<Trial> trial;
  bool operator==(const Orders&) const = default;
};

// Holds an assignment or orders only if they are news to the agent.
struct Update {
  HostsDelta hosts;
  std::optional<Assignment> assignment;
  std::optional<Orders> orders;
};

// The longest that the controller holds a Watch without news.
inline constexpr Duration watch_period = 10s;

struct JobStart {
  std::string job;
  int restarts = 0;
  std::string nodes;  // a hostlist
};

std::string_view name_of(Phase phase);

}  // namespace neap
