// check, plan and up: each goes one step further with a file.

#include <algorithm>

#include "base/hostlist.h"
#include "cli/cluster_file.h"
#include "cli/job_guard.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "deploy/health.h"

namespace neap::cli {
namespace {

struct Prepared {
  deploy::Order order;
  provider::Cluster cluster;
  deploy::Proposal proposal;
  PlanView plan;
};

Result<Prepared> prepare(const Arguments& arguments, deploy::Order order) {
  Spec& spec = order.spec;
  spec.name = NEAP_TRY(to_cluster_name(arguments.name.empty() ? Path(arguments.file).stem().native() : arguments.name));
  provider::Cluster cluster =
      NEAP_TRY(provider::open_cluster(NEAP_TRY(location_of(spec.provider, spec.aws.region)), spec.name));
  NEAP_TRY(check_name_is_free(spec.name, cluster.location));
  deploy::Proposal proposal = NEAP_TRY(deploy::propose(cluster, spec));
  PlanView plan{.name = spec.name,
                .region = cluster.location.region,
                .steps = proposal.steps,
                .endpoints = cluster.resources->endpoints(proposal.desired.spec)};
  if (!proposal.steps.empty()) {
    NEAP_TRY(cluster.resources->preflight(proposal.desired));
    Impact impact = NEAP_TRY(impact_of(cluster, proposal));
    plan.steps.insert(plan.steps.end(), impact.nodes.begin(), impact.nodes.end());
    plan.jobs = std::move(impact.jobs);
  }
  return Prepared{std::move(order), std::move(cluster), std::move(proposal), std::move(plan)};
}

std::string waiting_for(const Status& status) {
  std::map<std::string, std::vector<NodeName>> by_step;
  for (const auto& node : status.nodes) {
    if (node.condition == "booting" || node.condition == "departing") {
      by_step[node.step.empty() ? node.condition : "at step " + node.step].push_back(node.name);
    }
  }
  std::vector<std::string> parts;
  parts.reserve(by_step.size());
  for (const auto& [step, nodes] : by_step) parts.push_back(fmt::format("{} {}", hostlist_of(nodes), step));
  return parts.empty() ? "waiting for Slurm" : fmt::format("{}", fmt::join(parts, "; "));
}

// Until the cluster is ready or has a cause not to be.
Result<Status> await_cluster(provider::Cluster& cluster, const Spec& spec, Progress& progress) {
  Result<deploy::Health> health;
  const Deadline listed(20 * cluster.pace.lag);
  const auto settled = [&] {
    health = deploy::examine(cluster, spec.name);
    if (!health || health->status.state == ClusterState::ready) return true;
    // A head that was just launched may not be listed yet.
    const bool may_lag =
        !listed.passed() && std::ranges::count(health->status.findings, "head_missing", &Finding::code) > 0;
    if (has_errors(health->status.findings) && !may_lag) return true;
    progress.update(waiting_for(health->status));
    return false;
  };
  const Duration patience = spec.head_boot_timeout + spec.scheduling.boot_timeout + 1min;
  const bool in_time =
      wait_until(settled, Deadline(patience), 50ms + 2 * cluster.pace.urgent, 2ms + cluster.pace.urgent / 2);
  Status status = NEAP_TRY(health).status;
  if (!in_time) {
    status.findings.push_back({.code = "timeout",
                               .message = fmt::format("the cluster is not ready after {}: {}",
                                                      format_duration(patience), waiting_for(status)),
                               .fix = "see neap status and neap logs"});
  }
  return status;
}

Result<Outcome> bring_up(const Arguments& arguments, deploy::Order order) {
  auto [wanted, cluster, proposal, plan] = NEAP_TRY(prepare(arguments, std::move(order)));
  const Spec& spec = wanted.spec;
  tell(to_text(plan));
  if (!plan.jobs.empty()) return Failure(refusal_for(plan.jobs));
  if (!proposal.steps.empty()) NEAP_TRY(confirm(arguments, "Go ahead?"));
  Progress progress;
  NEAP_TRY(remember(spec.name, cluster.location));
  if (!proposal.steps.empty()) NEAP_TRY(deploy::converge(cluster, wanted, proposal, progress.announcer()));
  Status status = arguments.no_wait ? NEAP_TRY(deploy::examine(cluster, spec.name)).status
                                    : NEAP_TRY(await_cluster(cluster, spec, progress));
  if (arguments.no_wait && !proposal.steps.empty() && status.nodes.empty()) status = {};  // the head is not listed yet
  return Outcome{.ok = !has_errors(status.findings),
                 .findings = status.findings,
                 .view = ClusterView{.name = spec.name,
                                     .provider = spec.provider,
                                     .region = cluster.location.region,
                                     .status = status,
                                     .steps = plan.steps}};
}

Outcome with_findings(std::vector<Finding> findings, const Result<Outcome>& result) {
  Outcome outcome = result ? *result : failed({to_finding(result.error())});
  outcome.findings.insert(outcome.findings.begin(), findings.begin(), findings.end());
  return outcome;
}

}  // namespace

Result<Outcome> check(const Arguments& arguments) {
  if (!arguments.name.empty()) NEAP_TRY(to_cluster_name(arguments.name));
  const ClusterFile file = NEAP_TRY(load_cluster_file(arguments));
  if (!file.order) return failed(file.findings);
  return Outcome{.findings = file.findings,
                 .view = FileView{.path = arguments.file, .format = file.format, .spec = file.order->spec}};
}

Result<Outcome> plan(const Arguments& arguments) {
  const ClusterFile file = NEAP_TRY(load_cluster_file(arguments));
  if (!file.order) return failed(file.findings);
  const auto prepared = prepare(arguments, *file.order);
  if (!prepared) return with_findings(file.findings, Failure(prepared.error()));
  Outcome outcome{.findings = file.findings, .view = prepared->plan};
  if (const auto& jobs = prepared->plan.jobs; !jobs.empty())
    outcome.findings.emplace_back(to_finding(refusal_for(jobs))).severity = Severity::warning;
  return outcome;
}

Result<Outcome> up(const Arguments& arguments) {
  ClusterFile file = NEAP_TRY(load_cluster_file(arguments));
  if (!file.order) return failed(file.findings);
  NEAP_TRY(provider::check_available(file.order->spec.provider));
  if (!arguments.allow_unsupported && std::ranges::count(file.findings, "unsupported", &Finding::code) > 0) {
    return with_findings(file.findings, fail("unsupported", "the file has settings that cannot be honoured",
                                             "remove them, or go on without them with --allow-unsupported"));
  }
  // A person reads them before the question; a script finds them in the document.
  if (!arguments.json) print_findings(std::exchange(file.findings, {}));
  return with_findings(file.findings, bring_up(arguments, *file.order));
}

}  // namespace neap::cli
