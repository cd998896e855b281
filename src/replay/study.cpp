#include "replay/study.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "replay/run.h"
#include "replay/tally.h"

namespace neap::replay {
namespace {

constexpr Remark held_back{.code = "job_held_back",
                           .severity = Severity::warning,
                           .noun = "job",
                           .what = "left out for never getting nodes within the cap",
                           .fix = "raise Neap.SpendCap, or keep fewer spare nodes"};

Estimate cost_of(const Task& task, const Turn& turn, const Estate& estate) {
  Estimate cost;
  for (const auto& [pool, nodes] : turn.pools) {
    const double share = 1.0 * task.need.taken_of(estate.pools[pool]).cpus / estate.pools[pool].size.cpus;
    cost += estate.pools[pool].hour.total() * (nodes * share * hours_in(task.job->length));
  }
  return cost;
}

void add_usage(Figures& figures, const Usage& usage, const Estimate& hourly) {
  figures.hours.add(usage.hours, 1);
  figures.launches += usage.launches;
  figures.cost += hourly * usage.hours.nodes();
  figures.idle_cost += hourly * (usage.hours.idle + usage.hours.booting);
}

void add_waits(Report& report) {
  std::vector<Duration> all;
  std::vector<std::vector<Duration>> by_queue(report.queues.size());
  for (const JobOutcome& job : report.jobs) {
    all.push_back(job.wait);
    by_queue[job.queue].push_back(job.wait);
  }
  const auto add = [](Figures& figures, std::vector<Duration>& waits) {
    figures.jobs = static_cast<int>(waits.size());
    figures.waits = waits_of(std::move(waits));
  };
  add(report.all, all);
  for (std::size_t i = 0; i < by_queue.size(); ++i) add(report.queues[i].second, by_queue[i]);
}

std::optional<Waits> recorded_waits_of(const Trace& trace, const Report& report) {
  std::vector<Duration> waits;
  for (const JobOutcome& outcome : report.jobs) {
    if (const auto wait = trace.jobs[outcome.job].recorded_wait) waits.push_back(*wait);
  }
  return waits_of(std::move(waits));
}

// Such a variant looks cheaper or quicker than it is.
void warn_of_other_jobs(Study& study) {
  std::vector<std::string> values;
  for (const Report& report : study.sweep) {
    if (report.left_out != study.as_written.left_out) values.push_back(report.value);
  }
  if (values.empty()) return;
  study.findings.push_back(
      {.code = "sweep_runs_other_jobs",
       .severity = Severity::warning,
       .message = fmt::format("with {} at {}, another number of jobs can run than with the file as it is",
                              study.setting, fmt::join(values, " or ")),
       .fix = "compare only the rows that have as many jobs"});
}

void warn_of_unheeded_caps(Study& study) {
  for (const Report& report : study.sweep) {
    for (const Finding& finding : report.findings) {
      if (finding.code == "not_modelled" && finding.severity == Severity::warning &&
          std::ranges::count(study.findings, finding) == 0)
        study.findings.push_back(finding);
    }
  }
}

void warn_of_unknown_prices(Study& study) {
  Estimate all = study.as_written.all.cost;
  for (const Report& report : study.sweep) all += report.all.cost;
  if (all.is_whole()) return;
  study.findings.push_back({.code = "unknown_price",
                            .severity = Severity::note,
                            .message = fmt::format("the cost lacks the price of {}", fmt::join(all.unpriced, ", ")),
                            .fix = "give it in a price file, with --prices"});
}

}  // namespace

std::optional<double> Figures::idle_share() const {
  return hours.nodes() > 0 ? std::optional((hours.idle + hours.booting) / hours.nodes()) : std::nullopt;
}

std::optional<Waits> waits_of(std::vector<Duration> waits) {
  if (waits.empty()) return std::nullopt;
  std::ranges::sort(waits);
  std::chrono::duration<double, std::milli> sum{};
  for (const Duration wait : waits) sum += wait;
  const auto at_percent = [&](std::size_t percent) { return waits[(waits.size() * percent + 99) / 100 - 1]; };
  return Waits{std::chrono::round<Duration>(sum / static_cast<double>(waits.size())), at_percent(50), at_percent(95),
               waits.back()};
}

Report report_on(const Trace& trace, const Scenario& scenario, const Prices& prices) {
  const Estate estate = estate_of(scenario.spec, prices);
  auto [tasks, findings] = admit(trace, estate);
  const History history = run(scenario, estate, tasks);

  Report report{.peak_nodes = history.peak_nodes, .timeline = history.timeline, .findings = std::move(findings)};
  for (const Queue& queue : estate.queues) report.queues.emplace_back(queue.name, Figures{});
  for (std::size_t i = 0; i < estate.pools.size(); ++i) {
    const Pool& pool = estate.pools[i];
    add_usage(report.all, history.usage[i], pool.hour.total());
    add_usage(report.queues[pool.queue].second, history.usage[i], pool.hour.total());
  }
  Tally tally(trace.path);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Task& task = tasks[i];
    const Turn& turn = history.turns[i];
    if (!turn.started) {
      tally.add(held_back, task.job->line, "job " + task.job->id);
      continue;
    }
    report.jobs.push_back({.job = static_cast<std::size_t>(task.job - trace.jobs.data()),
                           .queue = static_cast<std::size_t>(task.queue),
                           .nodes = task.need.nodes,
                           .wait = *turn.started - task.job->submitted,
                           .cost = cost_of(task, turn, estate)});
  }
  std::ranges::move(tally.findings(), std::back_inserter(report.findings));
  std::ranges::move(unmodelled_settings(scenario.spec, estate), std::back_inserter(report.findings));
  report.left_out = static_cast<int>(trace.jobs.size() - report.jobs.size());
  add_waits(report);
  return report;
}

Study study_of(std::string file, Trace trace, const Scenario& scenario, const Sweep& sweep, const Prices& prices) {
  Study study{.file = std::move(file),
              .trace = std::move(trace),
              .boot_time = scenario.boot_time,
              .setting = sweep.setting,
              .sweep = std::vector<Report>(sweep.variants.size())};
  std::ignore = for_each_in_parallel(sweep.variants.size() + 1, [&](std::size_t i) -> Result<> {
    if (i == sweep.variants.size()) {
      study.as_written = report_on(study.trace, scenario, prices);
      return {};
    }
    Report& report = study.sweep[i] = report_on(study.trace, sweep.variants[i].scenario, prices);
    report.value = sweep.variants[i].value;
    report.jobs = std::vector<JobOutcome>();
    return {};
  });
  study.recorded_waits = recorded_waits_of(study.trace, study.as_written);
  study.findings = study.trace.findings;
  std::ranges::copy(study.as_written.findings, std::back_inserter(study.findings));

  warn_of_other_jobs(study);
  warn_of_unheeded_caps(study);
  warn_of_unknown_prices(study);
  return study;
}

}  // namespace neap::replay
