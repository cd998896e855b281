// check, plan and up: each goes one step further with a file.

#include <algorithm>

#include "cli/cluster_file.h"
#include "cli/forecast.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "deploy/update.h"

namespace neap::cli {
namespace {

struct Prepared {
  deploy::Order order;
  provider::Cluster cluster;
  deploy::Proposal proposal;
  PlanView plan;
  Forecast forecast;
};

Result<Prepared> prepare(const Arguments& arguments, deploy::Order order) {
  Spec& spec = order.spec;
  const std::string own_name = spec.name.empty() ? Path(arguments.file).stem().native() : spec.name.text();
  spec.name = NEAP_TRY(to_cluster_name(arguments.name.empty() ? own_name : arguments.name));
  provider::Cluster cluster =
      NEAP_TRY(provider::open_cluster(NEAP_TRY(location_of(spec.provider, spec.aws.region)), spec.name));
  NEAP_TRY(check_name_is_free(spec.name, cluster.location));
  deploy::Proposal proposal = NEAP_TRY(deploy::propose(cluster, spec));
  PlanView plan{.name = spec.name,
                .region = cluster.location.region,
                .steps = proposal.steps,
                .endpoints = cluster.resources->endpoints(proposal.desired.spec)};
  Forecast forecast;
  if (!proposal.steps.empty()) {
    NEAP_TRY(cluster.resources->preflight(proposal.desired));
    forecast = forecast_for(cluster, proposal, arguments.skip_canaries);
    plan.changes = forecast.changes;
    plan.jobs = forecast.jobs;
  }
  order.skips_canaries = arguments.skip_canaries;
  return Prepared{std::move(order), std::move(cluster), std::move(proposal), std::move(plan), std::move(forecast)};
}

Result<Outcome> bring_up(const Arguments& arguments, deploy::Order order) {
  auto [wanted, cluster, proposal, plan, forecast] = NEAP_TRY(prepare(arguments, std::move(order)));
  const Spec& spec = wanted.spec;
  tell(to_text(plan));
  if (forecast.refusal) return Failure(*forecast.refusal);
  print_findings(forecast.findings);
  if (!proposal.steps.empty()) NEAP_TRY(confirm(arguments, "Go ahead?"));

  Progress terminal;
  const deploy::Progress progress = terminal.for_deployer();
  NEAP_TRY(remember(spec.name, cluster.location));
  const Desired desired =
      proposal.steps.empty() ? proposal.desired : NEAP_TRY(deploy::converge(cluster, wanted, proposal, progress));
  const auto has_an_outcome = [](const Status& status) {
    return status.settled || (status.applied && has_errors(status.findings));
  };
  Status status = arguments.no_wait ? NEAP_TRY(deploy::examine(cluster, spec.name)).status
                                    : NEAP_TRY(deploy::await_status(cluster, desired, has_an_outcome, progress));
  if (arguments.no_wait && !proposal.steps.empty() && status.nodes.empty()) status = {};  // the head is not listed yet
  return Outcome{.ok = !has_errors(status.findings),
                 .findings = status.findings,
                 .view = ClusterView{.name = spec.name,
                                     .provider = spec.provider,
                                     .region = cluster.location.region,
                                     .status = status,
                                     .steps = plan.steps,
                                     .changes = plan.changes}};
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
  const Forecast& forecast = prepared->forecast;
  if (forecast.refusal) outcome.findings.emplace_back(to_finding(*forecast.refusal)).severity = Severity::warning;
  outcome.findings.insert(outcome.findings.end(), forecast.findings.begin(), forecast.findings.end());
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
