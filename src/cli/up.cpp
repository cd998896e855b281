// check, plan and up: each goes one step further with a file.

#include "cli/up.h"

#include <algorithm>

#include "cli/costs.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/prices.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "deploy/remit.h"
#include "deploy/stored_prices.h"
#include "deploy/update.h"
#include "spec/costs.h"

namespace neap::cli {
namespace {

// Gives the spec its name.
Result<provider::Cluster> open_for(const Arguments& arguments, Spec& spec) {
  const std::string own_name = spec.name.empty() ? Path(arguments.file).stem().native() : spec.name.text();
  spec.name = NEAP_TRY(to_cluster_name(arguments.name.empty() ? own_name : arguments.name));
  return provider::open_cluster(NEAP_TRY(location_of(spec.provider, spec.aws.region, spec.gcp.project)), spec.name);
}

Result<> check_online(const Arguments& arguments, Spec spec, OnlineCheck& online, std::vector<Finding>& findings) {
  provider::Cluster cluster = NEAP_TRY(open_for(arguments, spec));
  const auto proposal = online.propose(cluster, spec);
  std::ranges::move(online.take_findings(), std::back_inserter(findings));
  const auto checked = proposal ? cluster.resources->preflight(proposal->desired) : Failure(proposal.error());
  const bool is_known =
      !checked && has_errors(findings) && (checked.error().code == "api_disabled" || checked.error().code == "denied");
  return is_known ? Result<>{} : checked;
}

}  // namespace

Result<Prepared> prepare(const Arguments& arguments, deploy::Order order, OnlineCheck* online) {
  Spec& spec = order.spec;
  provider::Cluster cluster = NEAP_TRY(open_for(arguments, spec));
  NEAP_TRY(check_name_is_free(spec.name, cluster.location));
  deploy::Proposal proposal =
      NEAP_TRY(online != nullptr ? online->propose(cluster, spec) : deploy::propose(cluster, spec));
  PlanView plan{.name = spec.name,
                .location = cluster.location,
                .steps = proposal.steps,
                .endpoints = cluster.resources->endpoints(proposal.desired.spec)};
  Forecast forecast;
  if (!proposal.steps.empty()) {
    NEAP_TRY(cluster.resources->preflight(proposal.desired));
    forecast = forecast_for(cluster, proposal, arguments.skip_canaries);
    plan.changes = forecast.changes;
    plan.jobs = forecast.jobs;
  }
  if (auto namesake = NEAP_TRY(namesake_in_a_cloud(spec.name, cluster.location)))
    forecast.findings.push_back(*std::move(namesake));
  const Spec& resolved = proposal.desired.spec;
  order.prices = load_prices(resolved, order.prices, forecast.findings);
  // Those of an earlier `up` are better than none.
  if (proposal.before) {
    const Prices earlier = deploy::stored_prices(*cluster.store);
    // The old spec serves until the update is through.
    for (const Spec* each : {&resolved, &std::as_const(proposal).before->desired.spec})
      fill_in(order.prices, selection_of(earlier, wanted_prices(*each)));
  }
  plan.cost = cost_range_of(resolved, order.prices);
  if (auto objection = objection_to_caps(resolved, order.prices)) {
    const auto why = std::ranges::find(forecast.findings, "no_prices", &Finding::code);
    if (why != forecast.findings.end() && objection->code == "unknown_price") objection->cause += "; " + why->message;
    if (arguments.verb != Verb::plan) return Failure(*objection);
    forecast.refusal = std::move(objection);
  } else {
    std::ranges::move(doubts_on_caps(resolved, order.prices), std::back_inserter(forecast.findings));
  }
  order.skips_canaries = arguments.skip_canaries;
  return Prepared{std::move(order), std::move(cluster), std::move(proposal), std::move(plan), std::move(forecast)};
}

Result<Desired> carry_out(Prepared& prepared, const deploy::Progress& progress) {
  NEAP_TRY(remember(prepared.order.spec.name, prepared.cluster.location));
  NEAP_TRY(prepared.cluster.resources->deposit_secrets(prepared.order.secrets));
  if (!prepared.proposal.steps.empty())
    return deploy::converge(prepared.cluster, prepared.order, prepared.proposal, progress);
  if (progress.begun) NEAP_TRY(progress.begun());
  NEAP_TRY(deploy::store_prices(*prepared.cluster.store, prepared.order.prices));
  return prepared.proposal.desired;
}

Result<Status> await_outcome(Prepared& prepared, const Desired& desired, const deploy::Progress& progress) {
  const deploy::Remit remit(prepared.proposal.before, desired.spec);
  const auto has_an_outcome = [&](const Status& status) { return remit.has_an_outcome(status); };
  Status status = NEAP_TRY(deploy::await_status(prepared.cluster, desired, has_an_outcome, progress));
  status.findings = remit.judge(std::move(status.findings));
  return status;
}

namespace {

Result<Outcome> bring_up(const Arguments& arguments, deploy::Order order, OnlineCheck& online) {
  auto ready = prepare(arguments, std::move(order), arguments.skip_checks ? nullptr : &online);
  if (!ready) return failed({online.placed(to_finding(ready.error()))});
  if (!arguments.json) print_findings(online.take_findings());
  Prepared& prepared = *ready;
  auto& [wanted, cluster, proposal, plan, forecast] = prepared;
  const Spec& spec = wanted.spec;
  tell(to_text(plan));
  if (forecast.refusal) return Failure(*forecast.refusal);
  print_findings(forecast.findings);
  if (!proposal.steps.empty()) NEAP_TRY(confirm(arguments, "Go ahead?"));

  Progress terminal;
  const deploy::Progress progress = terminal.for_deployer();
  const Desired desired = NEAP_TRY(carry_out(prepared, progress));
  Status status = arguments.no_wait ? NEAP_TRY(deploy::examine(cluster, spec.name)).status
                                    : NEAP_TRY(await_outcome(prepared, desired, progress));
  if (arguments.no_wait)
    status.findings = deploy::Remit(proposal.before, desired.spec).judge(std::move(status.findings));
  if (arguments.no_wait && !proposal.steps.empty() && status.nodes.empty()) status = {};  // the head is not listed yet
  return Outcome{.ok = !has_errors(status.findings),
                 .findings = status.findings,
                 .view = ClusterView{.name = spec.name,
                                     .location = cluster.location,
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
  ClusterFile file = NEAP_TRY(load_cluster_file(arguments));
  if (file.order && arguments.online) {
    OnlineCheck online(file.places, false);
    online.adopt_limits(file);
    if (const auto checked = check_online(arguments, file.order->spec, online, file.findings); !checked)
      file.findings.push_back(online.placed(to_finding(checked.error())));
  }
  if (!file.order || has_errors(file.findings)) return failed(file.findings);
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

Result<Outcome> up(const Arguments& arguments) { return up_with(arguments, NEAP_TRY(load_cluster_file(arguments))); }

Result<Outcome> up_with(const Arguments& arguments, ClusterFile file) {
  if (!file.order) return failed(file.findings);
  if (!arguments.allow_unsupported && std::ranges::count(file.findings, "unsupported", &Finding::code) > 0) {
    return with_findings(file.findings, fail("unsupported", "the file has settings that cannot be honoured",
                                             "remove them, or go on without them with --allow-unsupported"));
  }
  OnlineCheck online(file.places, true);
  if (!arguments.skip_checks) online.adopt_limits(file);
  // A person reads them before the question; a script finds them in the document.
  if (!arguments.json) print_findings(std::exchange(file.findings, {}));
  const auto outcome = bring_up(arguments, *file.order, online);
  std::ranges::move(online.take_findings(), std::back_inserter(file.findings));
  return with_findings(file.findings, outcome);
}

}  // namespace neap::cli
