#include "replay/tables.h"

#include <algorithm>

#include "base/text.h"

namespace neap::replay {
namespace {

std::string describe_waits(const Waits& waits) {
  return fmt::format("mean {}, median {}, 95% within {}, longest {}", format_span(waits.mean),
                     format_span(waits.median), format_span(waits.p95), format_span(waits.longest));
}

std::vector<std::string> heading_for(std::string first) {
  return {std::move(first), "Jobs", "Mean wait", "95% within", "Node-hours", "Idle", "Cost"};
}

std::vector<std::string> row_of(std::string label, const Figures& figures) {
  return {std::move(label),
          std::to_string(figures.jobs),
          figures.waits ? format_span(figures.waits->mean) : "-",
          figures.waits ? format_span(figures.waits->p95) : "-",
          format_hours(figures.hours.nodes()),
          format_share(figures.idle_share()),
          format_estimate(figures.cost)};
}

std::string without_controls(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text.empty() ? "-" : text;
}

}  // namespace

std::string format_span(Duration span) {
  if (span < 1min) return format_duration(span);
  const double hours = hours_in(span);
  if (hours < 2) return fmt::format("{:.1f} min", hours * 60);
  return hours < 72 ? fmt::format("{:.1f} h", hours) : fmt::format("{:.1f} days", hours / 24);
}

std::string format_share(std::optional<double> share) { return share ? fmt::format("{:.1f}%", 100 * *share) : "-"; }

std::string format_hours(double hours) { return fmt::format("{:.{}f}", hours, hours < 1 ? 3 : hours < 1000 ? 1 : 0); }

std::string headline_of(const Study& study) {
  const Report& report = study.as_written;
  const std::string left_out = report.left_out == 0 ? "" : fmt::format(", without {} that cannot run", report.left_out);
  return fmt::format("{} of {} on {}, over {}{}.", counted(report.all.jobs, "job"), study.trace.path, study.file,
                     format_span(report.timeline.end()), left_out);
}

Table summary_of(const Study& study) {
  const Figures& all = study.as_written.all;
  Table rows;
  if (all.waits) rows.push_back({"Waits", describe_waits(*all.waits)});
  if (study.recorded_waits) rows.push_back({"In the trace", describe_waits(*study.recorded_waits)});
  rows.push_back({"Node-hours", fmt::format("{}: {} busy, {} idle, {} booting", format_hours(all.hours.nodes()),
                                            format_hours(all.hours.busy), format_hours(all.hours.idle),
                                            format_hours(all.hours.booting))});
  rows.push_back({"Idle share", format_share(all.idle_share()) + ", counting boots as idle"});
  rows.push_back({"Nodes", fmt::format("at most {} at once; {} of {} each, as assumed", study.as_written.peak_nodes,
                                       counted(all.launches, "boot"), format_span(study.boot_time))});
  const std::string idle = all.cost.is_whole() ? fmt::format("; {} of it idle", format_estimate(all.idle_cost)) : "";
  rows.push_back({"Cost", fmt::format("{}, for the compute nodes{}", format_estimate(all.cost), idle)});
  return rows;
}

Table queue_table(const Report& report) {
  Table rows{heading_for("Queue")};
  for (const auto& [name, figures] : report.queues) rows.push_back(row_of(name, figures));
  return rows;
}

Table sweep_table(const Study& study) {
  Table rows{heading_for(study.setting)};
  for (const Report& report : study.sweep) rows.push_back(row_of(report.value, report.all));
  return rows;
}

Table job_table(const Study& study, std::span<const JobOutcome> jobs) {
  Table rows{{"Job", "User", "Queue", "Nodes", "Wait", "Run time", "Cost", "Name"}};
  for (const JobOutcome& outcome : jobs) {
    const Job& job = study.trace.jobs[outcome.job];
    rows.push_back({without_controls(job.id), without_controls(job.user), study.as_written.queues[outcome.queue].first,
                    std::to_string(outcome.nodes), format_span(outcome.wait), format_span(job.length),
                    format_estimate(outcome.cost), without_controls(job.name)});
  }
  return rows;
}

}  // namespace neap::replay
