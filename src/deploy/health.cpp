#include "deploy/health.h"

#include <algorithm>

#include "base/text.h"
#include "deploy/lease.h"

namespace neap::deploy {
namespace {

using provider::InstanceState;

// A pass of the controller can be held up by a Slurm that does not answer.
constexpr Duration longest_silence = status_period + 75s;

Status with_head_problem(Status status, ClusterState state, Error problem) {
  Finding finding = to_finding(std::move(problem));
  finding.nodes = head_node.text();
  finding.count = 1;
  status.state = state;
  status.findings.insert(status.findings.begin(), std::move(finding));
  return status;
}

Result<std::optional<Status>> published_status(provider::ObjectStore& store) {
  const auto stored = NEAP_TRY(store.get(store_key::status));
  if (!stored) return std::nullopt;
  const auto status = decode<Status>(stored->content);
  if (!status && status.error().code == "newer_format") return Failure(status.error());
  return status ? std::optional(*status) : std::nullopt;  // the controller rewrites a damaged one
}

}  // namespace

Status judge(const HeadEvidence& evidence) {
  const Status headless{.capacity = {.configured = evidence.published ? evidence.published->capacity.configured : 0}};
  if (evidence.operation == ClusterState::deleting || (evidence.operation && !evidence.head)) {
    return {.state = *evidence.operation, .capacity = headless.capacity};
  }
  if (!evidence.head || evidence.head->state != InstanceState::running) {
    if (evidence.was_being_deleted) {
      return with_head_problem(
          headless, ClusterState::deleting,
          {"interrupted", "a neap down has deleted it, but did not finish", "run neap down again"});
    }
    return with_head_problem(
        headless, ClusterState::failed,
        {"head_missing", "it is not running", "start it with neap up, or remove the cluster with neap down"});
  }
  const provider::Instance& head = *evidence.head;
  if (evidence.published && evidence.published->head == head.id) {
    const Duration silence = evidence.now - evidence.published->written;
    if (silence <= longest_silence) return *evidence.published;
    return with_head_problem(
        *evidence.published, ClusterState::degraded,
        {"controller_silent", fmt::format("its controller last reported {} ago", format_duration(silence)),
         "read /var/log/neap/controller.log on the head node"});
  }
  Status booting{.head = head.id,
                 .nodes = {{.name = head_node,
                            .role = Role::head,
                            .condition = "booting",
                            .instance = head.id,
                            .address = head.address}}};
  auto failure = failure_on_console(evidence.console);
  if (!failure && evidence.now - head.launched > evidence.boot_timeout) {
    failure = Error{"boot_timeout",
                    fmt::format("it has not reported within {}; its console ends with: {}",
                                format_duration(evidence.boot_timeout), last_lines(evidence.console, 5)),
                    "mend what the console shows, then run neap up again"};
  }
  if (!failure) return booting;
  booting.nodes[0].condition = "failed";
  return with_head_problem(booting, ClusterState::failed, *failure);
}

Result<Health> examine(provider::Cluster& cluster, const ClusterName& name, Asker asker) {
  const auto stored = NEAP_TRY(cluster.store->get(store_key::desired));
  if (!stored) {
    return fail("no_such_cluster", fmt::format("there is no cluster named {}", name),
                "see the clusters with neap list");
  }
  Health health{.desired = NEAP_TRY(decode<Desired>(stored->content))};
  HeadEvidence evidence{.published = NEAP_TRY(published_status(*cluster.store)),
                        .boot_timeout = health.desired.spec.head_boot_timeout};
  for (auto& instance : NEAP_TRY(cluster.instances->list({}))) {
    if (instance.group == head_group && instance.state != InstanceState::terminated)
      evidence.head = std::move(instance);
  }
  if (const auto lease = asker == Asker::onlooker ? NEAP_TRY(last_lease(*cluster.store)) : std::nullopt) {
    if (is_in_force(*lease)) evidence.operation = lease->purpose;
    evidence.was_being_deleted = lease->purpose == ClusterState::deleting;
  }
  if (evidence.head && (!evidence.published || evidence.published->head != evidence.head->id)) {
    evidence.console = cluster.instances->console_output(evidence.head->id).value_or("");
  }
  evidence.now = now();
  health.status = judge(evidence);
  if (asker == Asker::lease_holder || !health.desired.other) return health;
  if (evidence.operation && health.status.state == ClusterState::ready) health.status.state = ClusterState::updating;
  if (!evidence.operation)
    health.status.findings.push_back({"interrupted", Severity::warning, "an update was interrupted",
                                      "run neap up again, with the new file or the old"});
  return health;
}

}  // namespace neap::deploy
