// why and events.

#include <algorithm>

#include "base/hostlist.h"
#include "cli/locate.h"
#include "cli/lookup.h"
#include "cli/verbs.h"
#include "deploy/stored_prices.h"
#include "fleet/explain.h"
#include "slurm/commands.h"

namespace neap::cli {
namespace {

// "17", "17_3" of an array, or "17+1" of a heterogeneous job.
bool is_a_job(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0 &&
         text.find_first_not_of("0123456789_+") == std::string_view::npos;
}

Result<slurm::Job> job_named(provider::Cluster& cluster, const deploy::Health& health, const std::string& id) {
  const auto jobs = slurm::read_jobs(NEAP_TRY(slurm_of(cluster, health)), {"--states=all", "--jobs=" + id});
  if (!jobs && !jobs.error().cause.contains("Invalid job id")) return Failure(jobs.error());
  if (!jobs || jobs->empty())
    return fail("no_such_job", fmt::format("Slurm knows no job {}", id),
                "see squeue; a job is forgotten five minutes after its end, and then sacct has it, or without "
                "accounting sacct -c");
  // Of a whole array, the part that waits.
  auto waiting = std::ranges::find(*jobs, id, &slurm::Job::label);
  if (waiting == jobs->end()) waiting = std::ranges::find_if(*jobs, &slurm::Job::is_pending);
  slurm::Job job = waiting != jobs->end() ? *waiting : jobs->front();
  job.id = slurm::JobId(id);
  return job;
}

}  // namespace

Result<Outcome> why(const Arguments& arguments) {
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  const auto past = NEAP_TRY(events_of(cluster));
  const Spec& spec = health.desired.spec;
  const fleet::Evidence evidence{spec, health.status, past,
                                 spec.caps == Caps{} ? Prices{} : deploy::stored_prices(*cluster.store)};
  if (!is_a_job(arguments.target))
    return Outcome{.findings = fleet::explain(NEAP_TRY(node_named(arguments.target, health)), evidence),
                   .view = AnswerView{}};
  const auto job = job_named(cluster, health, arguments.target);
  if (job) return Outcome{.findings = fleet::explain(*job, evidence), .view = AnswerView{}};
  if (job.error().code == "no_such_job") return Failure(job.error());
  // What ails the head is the likeliest answer.
  Outcome outcome = failed(health.status.findings);
  outcome.findings.push_back(to_finding(job.error()));
  return outcome;
}

Result<Outcome> events(const Arguments& arguments) {
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  EventsView view{NEAP_TRY(events_of(cluster))};
  if (arguments.node.empty()) return Outcome{.view = view};
  std::erase_if(view.events, [&](const Event& event) {
    return std::ranges::count(expand_hostlist(event.nodes).value_or(std::vector<std::string>{}), arguments.node) == 0;
  });
  if (view.events.empty()) NEAP_TRY(node_named(arguments.node, health));
  return Outcome{.view = view};
}

}  // namespace neap::cli
