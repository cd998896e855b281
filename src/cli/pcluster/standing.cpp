#include "cli/pcluster/standing.h"

#include <algorithm>

#include "cli/face.h"

namespace neap::cli::pcluster {
namespace {

constexpr auto other_failure = "ClusterCreationFailure";
// Only a deletion that has begun becomes delete-cluster: `neap down` keeps data, and a fix may count on that.
constexpr Rewording own_words[] = {{"neap down again", "delete-cluster again"},
                                   {"then neap up", "then create-cluster"},
                                   {"neap down and neap up", "neap down and create-cluster"},
                                   {"neap up", "update-cluster"}};

bool reports(const Status& status, std::string_view code) {
  return std::ranges::count(status.findings, code, &Finding::code) > 0;
}

std::string storage_failure(std::string_view message, const Spec& spec) {
  const Mount* named = nullptr;
  for (const Mount& mount : spec.mounts) {
    if (message.contains(mount.path) && (named == nullptr || mount.path.size() > named->path.size())) named = &mount;
  }
  if (named == nullptr) return "HeadNodeBootstrapFailure";
  if (named->kind == "ebs") return named->aws.raid_level ? "RaidMountFailure" : "EbsMountFailure";
  return named->kind == "efs" ? "EfsMountFailure" : "FsxMountFailure";
}

// The agent names the step in its message, and nowhere else that outlasts the node.
std::string head_failure(const Finding& finding, const Spec& spec) {
  constexpr std::string_view opening = "the boot failed at step ";
  if (!finding.message.starts_with(opening)) return "HeadNodeBootstrapFailure";
  const std::string_view rest = std::string_view(finding.message).substr(opening.size());
  const std::string step(rest.substr(0, rest.find(':')));
  if (step == "image") return "InvalidAmi";
  if (step == "storage") return storage_failure(rest, spec);
  if (step != "OnNodeStart" && step != "OnNodeConfigured") return "HeadNodeBootstrapFailure";
  if (rest.contains(" exited with status ") || rest.contains(" needs the interpreter ") ||
      finding.code == "boot_timeout")
    return step + "ExecutionFailure";
  return step + (rest.contains("cannot fetch ") ? "DownloadFailure" : "Failure");
}

std::string failure_code(const Finding& finding, const Spec& spec) {
  if (finding.nodes == head_node.text()) return head_failure(finding, spec);
  if (finding.message.contains("cannot talk to the head node's")) return "AmiVersionMismatch";
  return finding.nodes.contains("-st-") ? "StaticNodeBootstrapFailure" : other_failure;
}

Standing interrupted(Deed deed, std::string_view worker) {
  const auto* const remedy =
      deed == Deed::deletion ? "run delete-cluster again" : "run update-cluster to go on, or delete-cluster";
  return {deed,
          Stage::failed,
          {{other_failure, fmt::format("{} ended before its work was done. Fix: {}", worker, remedy)}}};
}

// From the cluster alone, as after `neap up`.
Standing standing_by_state(const deploy::Health& health) {
  const auto& [desired, status] = health;
  const Deed deed = status.state == ClusterState::deleting  ? Deed::deletion
                    : desired.revision > 0 || desired.other ? Deed::update
                                                            : Deed::creation;
  if (reports(status, "interrupted")) return interrupted(deed, "a run of neap");
  if (status.state == ClusterState::failed) return {deed, Stage::failed, causes_of(status.findings, desired.spec)};
  const bool is_under_way = status.state == ClusterState::creating || deed == Deed::deletion || desired.other ||
                            (deed == Deed::update && status.state == ClusterState::updating && !status.applied);
  return {deed, is_under_way ? Stage::in_progress : Stage::complete};
}

// Its worker went while it only watched the nodes boot, which they do by themselves.
Standing standing_unwatched(Deed deed, const deploy::Health& health) {
  const Status& status = health.status;
  if (status.state == ClusterState::failed ||
      (deed == Deed::creation && !status.settled && has_errors(status.findings)))
    return {deed, Stage::failed, causes_of(status.findings, health.desired.spec)};
  const bool is_under_way = status.state == ClusterState::creating || status.state == ClusterState::updating;
  return {deed, is_under_way ? Stage::in_progress : Stage::complete};
}

std::optional<Standing> standing_of_parts(const Sighting& seen) {
  const Deed deed = seen.lease && seen.lease->purpose != ClusterState::deleting ? Deed::creation : Deed::deletion;
  if (seen.is_being_deleted_here) return Standing{Deed::deletion};
  if (seen.is_leased) return Standing{deed};
  if (seen.has_parts) return interrupted(deed, "a run of neap");
  return std::nullopt;
}

}  // namespace

std::string Standing::cluster_status() const {
  return fmt::format("{}_{}", name_of(deed),
                     stage == Stage::in_progress ? "IN_PROGRESS"
                     : stage == Stage::complete  ? "COMPLETE"
                                                 : "FAILED");
}

std::string Standing::stack_status() const {
  if (!is_rolled_back || stage != Stage::failed) return cluster_status();
  return deed == Deed::update ? "UPDATE_ROLLBACK_COMPLETE" : "ROLLBACK_COMPLETE";
}

std::string Standing::reason() const {
  std::string text;
  for (const Cause& cause : causes) text += (text.empty() ? "" : "\n") + cause.reason;
  return text;
}

std::optional<Standing> standing_of(const Sighting& seen) {
  const auto& [operation, is_running] = seen.last;
  const auto& health = seen.health;
  if (!operation) return health ? standing_by_state(*health) : standing_of_parts(seen);
  if (health && health->status.state == ClusterState::deleting && operation->deed != Deed::deletion)
    return standing_by_state(*health);
  if (is_running) return Standing{operation->deed};
  if (health && health->desired.revision != operation->revision && (operation->has_ended || health->status.applied))
    return standing_by_state(*health);
  if (!operation->has_ended) {
    if (health && operation->has_converged) return standing_unwatched(operation->deed, *health);
    if (!health || operation->deed != Deed::creation || health->status.state != ClusterState::ready)
      return interrupted(operation->deed, operation->worker);
  }
  // neap goes on healing, and `up` mends, what a creation gave up on.
  const bool has_come_right =
      operation->deed == Deed::creation && health && health->status.state == ClusterState::ready;
  if (operation->failures.empty() || has_come_right) return Standing{operation->deed, Stage::complete};
  return Standing{operation->deed, Stage::failed, operation->failures, operation->is_rolled_back};
}

std::string_view fleet_status_of(const Sighting& seen) {
  if (!seen.health) return "UNKNOWN";
  const auto& [desired, status] = *seen.health;
  if (status.nodes.empty() || status.nodes.front().condition != "ready" || reports(status, "controller_silent"))
    return "UNKNOWN";
  const bool is_heeded = status.heeds == digest_of(desired);
  if (desired.stopped) {
    if (!is_heeded && !reports(status, "stopped")) return "STOP_REQUESTED";
    return std::ranges::count(status.nodes, Role::compute, &NodeStatus::role) > 0 ? "STOPPING" : "STOPPED";
  }
  if (!is_heeded && reports(status, "stopped")) return "START_REQUESTED";
  const auto is_a_failed_boot = [](const Finding& each) { return each.code.starts_with("boot_"); };
  if (status.capacity.usable == 0 && std::ranges::any_of(status.findings, is_a_failed_boot))
    return is_heeded || desired.starts == 0 ? "PROTECTED" : "START_REQUESTED";
  const bool is_updated = seen.last.is_running || desired.other;
  return desired.starts > 0 && status.state == ClusterState::updating && !is_updated ? "STARTING" : "RUNNING";
}

std::optional<GivenFile> file_of(const Sighting& seen) {
  const auto& operation = seen.last.operation;
  if (!operation || operation->file.key.empty()) return std::nullopt;
  const bool is_current =
      !seen.health || seen.last.is_running || operation->file.spec == digest_of(seen.health->desired.spec);
  return is_current ? std::optional(operation->file) : std::nullopt;
}

std::vector<Cause> causes_of(std::span<const Finding> findings, const Spec& spec) {
  std::vector<Cause> causes;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::error) causes.push_back({failure_code(finding, spec), sentence_of(finding)});
  }
  return causes;
}

std::string sentence_of(const Finding& finding) {
  std::string text = finding.nodes.empty() ? finding.message : fmt::format("{}: {}", finding.nodes, finding.message);
  if (finding.place)
    text = fmt::format("{}:{}:{}: {}", finding.place->path, finding.place->line, finding.place->column, text);
  if (finding.fix.empty() || finding.code == "not_rehearsed") return text;
  return fmt::format("{}{} Fix: {}", text, text.ends_with('.') ? "" : ".", reworded(finding.fix, own_words));
}

}  // namespace neap::cli::pcluster
