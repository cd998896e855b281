#include "cli/forecast.h"

#include <algorithm>

#include "cli/lookup.h"
#include "slurm/commands.h"

namespace neap::cli {
namespace {

std::string some_of(std::vector<slurm::JobId> jobs) {
  const std::size_t count = jobs.size();
  jobs.resize(std::min<std::size_t>(count, 20));
  return fmt::format("{} {}{}", count == 1 ? "job" : "jobs", fmt::join(jobs, ", "),
                     count > jobs.size() ? fmt::format(" and {} more", count - jobs.size()) : "");
}

bool replaces(const deploy::Proposal& proposal, std::string_view kind) {
  return std::ranges::any_of(proposal.steps, [&](const deploy::Step& step) {
    return step.action == deploy::Action::replace && step.key.kind == kind;
  });
}

Result<std::vector<slurm::Job>> jobs_of(provider::Cluster& cluster, const deploy::Health& health) {
  return slurm::read_jobs(NEAP_TRY(slurm_of(cluster, health)));
}

void add_jobs(Forecast& forecast, const fleet::Impact& impact, const Spec& next) {
  forecast.jobs = impact.running;
  forecast.jobs.insert(forecast.jobs.end(), impact.stranded.begin(), impact.stranded.end());
  if (!impact.running.empty() && impact.replaces_compute_nodes && next.update_strategy == UpdateStrategy::terminate) {
    forecast.findings.push_back(
        {"jobs_requeued", Severity::warning,
         fmt::format("{} will be ended, and requeued where Slurm can, as QueueUpdateStrategy is TERMINATE",
                     some_of(impact.running)),
         "set it to DRAIN to let them finish"});
  } else if (!impact.running.empty() && next.update_strategy != UpdateStrategy::compute_fleet_stop) {
    forecast.findings.push_back(
        {"jobs_draining", Severity::note,
         fmt::format("{} will finish first, on nodes that take no new jobs meanwhile", some_of(impact.running))});
  }
  if (impact.stranded.empty()) return;
  forecast.findings.push_back({"stranded_jobs", Severity::warning,
                               fmt::format("{} will stay pending, with nowhere to run", some_of(impact.stranded)),
                               "change each with scontrol update, before or afterwards, or cancel it"});
}

void add_head(Forecast& forecast, std::span<const slurm::Job> jobs) {
  forecast.findings.push_back({"head_replaced", Severity::note,
                               "batch jobs and the queue outlast the head node. Sessions on it end, and so does every "
                               "neap ssh, which passes through it"});
  std::vector<slurm::JobId> interactive;
  for (const auto& job : jobs) {
    if (job.is_batch) continue;
    interactive.push_back(job.id);
    if (std::ranges::count(forecast.jobs, job.id) == 0) forecast.jobs.push_back(job.id);
  }
  if (interactive.empty()) return;
  forecast.findings.push_back(
      {"interactive_jobs", Severity::warning,
       fmt::format("{} of srun or salloc will be lost if such a session runs it", some_of(interactive)),
       "wait for its end; else Slurm frees its nodes after ten minutes"});
}

}  // namespace

Forecast forecast_for(provider::Cluster& cluster, const deploy::Proposal& proposal, bool skips_canaries) {
  if (!proposal.before) return {};
  const auto& [before, status] = *proposal.before;
  const Spec& next = proposal.desired.spec;
  if (before.spec == next && !program_for(before, next.head.architecture).empty()) return {};
  const auto jobs = jobs_of(cluster, *proposal.before);
  const fleet::Impact impact =
      fleet::impact_of(before.spec, next, status.nodes, jobs.value_or(std::vector<slurm::Job>{}));
  Forecast forecast{.changes = impact.changes};
  add_jobs(forecast, impact, next);
  // Nothing may stand between a broken head and the file that mends it.
  if (!jobs && jobs.error().code == "head_not_ready") return forecast;
  if (!jobs) {
    forecast.findings.push_back({"jobs_unknown", Severity::warning,
                                 "the plan names no jobs, as the queue cannot be read: " + jobs.error().cause,
                                 jobs.error().fix});
  }
  for (const auto& group : skips_canaries ? std::vector<Group>{} : groups_to_prove(before.spec, next))
    forecast.findings.push_back(
        {"canary", Severity::note,
         fmt::format("the new image, scripts or mounts of {} are tried on one canary node first",
                     group.name.text().substr(group.name.text().find(':') + 1))});
  if (replaces(proposal, provider::head_resource.kind)) add_head(forecast, jobs.value_or(std::vector<slurm::Job>{}));

  std::vector<slurm::JobId> running;
  for (const auto& job : jobs.value_or(std::vector<slurm::Job>{})) {
    if (job.is_active()) running.push_back(job.id);
  }
  if (replaces(proposal, "network") && !running.empty()) {
    forecast.jobs = running;
    forecast.refusal = {
        "jobs_at_risk",
        fmt::format("an older neap started this cluster, so this change ends all its nodes, and with them {}",
                    some_of(running)),
        "wait until they have finished, or cancel them with scancel; then run neap up again"};
  } else if (next.update_strategy == UpdateStrategy::compute_fleet_stop && impact.replaces_compute_nodes &&
             !before.stopped) {
    forecast.refusal = {
        "fleet_running",
        "this change replaces compute nodes, which QueueUpdateStrategy COMPUTE_FLEET_STOP allows only while the fleet "
        "is stopped",
        fmt::format("run neap stop {0}, neap up and neap start {0}; or set the strategy to DRAIN", next.name)};
  }
  return forecast;
}

}  // namespace neap::cli
