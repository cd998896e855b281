#include "replay/page.h"

#include <algorithm>

#include "base/markup.h"
#include "replay/charts.h"
#include "replay/tables.h"

namespace neap::replay {
namespace {

constexpr std::size_t jobs_listed = 10;

constexpr std::string_view page_start = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5b6675; --rule: #dde2e8; --paper: #fff; --busy: #2166ac }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6eaef; --faint: #a0aab8; --rule: #323a46; --paper: #14181e; --busy: #5b9be0 }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 920px;
       margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.15em; margin: 2em 0 .3em }
p, li, dt, th { color: var(--faint) }
p { margin: .3em 0 .8em }
.tiles { display: flex; flex-wrap: wrap; gap: 1em; margin: 1.2em 0 }
.tiles div { flex: 1 1 9em; border: 1px solid var(--rule); border-radius: 6px; padding: .6em 1em }
dd { font-size: 1.5em; margin: 0 }
.table { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25em 1em .25em 0; border-bottom: 1px solid var(--rule); white-space: nowrap }
td:last-child { white-space: pre-wrap; overflow-wrap: anywhere; min-width: 6em }
summary { cursor: pointer; padding: .2em 0 }
svg { width: 100%; font-size: 12px }
text { fill: var(--faint) }
.name, .value { fill: var(--ink); font-size: 13px }
.middle { text-anchor: middle }
.end { text-anchor: end }
.rule { stroke: var(--rule) }
.busy, .point { fill: var(--busy) }
.booting { fill: #e69f00 }
.idle { fill: #aab4c0 }
.waiting { fill: #b4508c }
polyline { fill: none; stroke: var(--busy); stroke-width: 1.5 }
.own { fill: none; stroke: #d55e00; stroke-width: 2.5 }
</style>
)";

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, markup_escape(text));
}

std::string table_of(std::string_view id, const Table& rows, bool has_heading = true) {
  std::string html = fmt::format(R"(<div class="table"><table id="{}">)", id);
  for (const auto& row : rows) {
    html += "\n<tr>";
    for (const auto& cell : row) {
      const bool is_heading = has_heading ? &row == rows.data() : &cell == row.data();
      html += element(is_heading ? "th" : "td", cell);
    }
    html += "</tr>";
  }
  return html + "</table></div>\n";
}

std::string tiles_of(const Figures& figures) {
  std::string html = R"(<dl class="tiles">)";
  const auto add = [&](std::string_view label, const std::string& value) {
    html += fmt::format("<div>{}{}</div>", element("dt", label), element("dd", value));
  };
  add("Mean wait", figures.waits ? format_span(figures.waits->mean) : "-");
  add("Node-hours", format_hours(figures.hours.nodes()));
  add("Idle share", format_share(figures.idle_share()));
  add("Cost", format_estimate(figures.cost));
  return html + "</dl>\n";
}

std::string timeline_section(const Study& study) {
  const Timeline& timeline = study.as_written.timeline;
  const Time start = study.trace.jobs[study.as_written.jobs.empty() ? 0 : study.as_written.jobs.front().job].submitted;
  const std::string date = study.trace.has_dates ? fmt::format(", from {} on", format_time(start).substr(0, 10)) : "";
  return element("h2", "Timeline") + element("p", fmt::format("Means over {}{}.", format_span(timeline.step()), date)) +
         timeline_chart(timeline);
}

std::string sweep_section(const Study& study) {
  if (study.sweep.empty()) return {};
  std::string html = element("h2", "Cost against wait");
  html += element(
      "p", fmt::format("Each point is a replay with that value of {}; the ring is the file as it is. {}", study.setting,
                       is_wholly_priced(study) ? "" : "Node-hours stand in for the unknown cost."));
  html += curve_chart(study) + table_of("sweep", sweep_table(study)) + "<p></p>";
  for (const Report& report : study.sweep) {
    html += fmt::format("<details>{}{}</details>\n",
                        element("summary", fmt::format("The timeline with {} at {}", study.setting, report.value)),
                        timeline_chart(report.timeline));
  }
  return html;
}

std::string top_jobs(const Study& study, std::string_view id, std::string_view title, const auto& measure) {
  std::vector<JobOutcome> top(std::min(jobs_listed, study.as_written.jobs.size()));
  std::ranges::partial_sort_copy(study.as_written.jobs, top, [&](const JobOutcome& a, const JobOutcome& b) {
    return std::pair(measure(a), b.job) > std::pair(measure(b), a.job);
  });
  return element("h2", title) + table_of(id, job_table(study, top));
}

std::string notes_section(std::span<const Finding> findings) {
  std::string html = element("h2", "Notes") + "<ul>";
  for (const Finding& finding : findings)
    html += element("li", fmt::format("{}: {}", name_of(finding.severity), finding.message));
  html +=
      element("li",
              "This is a simulation. Jobs start in order, with backfill, and run as long as in the trace. No launch "
              "fails. The head node, login nodes and shared storage are not in the cost.");
  return html + "</ul>\n";
}

}  // namespace

std::string page_of(const Study& study, std::span<const Finding> findings) {
  const std::string title = fmt::format("Replay of {}", study.trace.path);
  std::string html(page_start);
  html += element("title", title) + element("h1", title) + element("p", headline_of(study));
  html += tiles_of(study.as_written.all) + table_of("summary", summary_of(study), false);
  html += timeline_section(study) + sweep_section(study);
  html += element("h2", "Queues") + table_of("queues", queue_table(study.as_written));
  html += top_jobs(study, "waits", "The longest waits", [](const JobOutcome& job) { return job.wait; });
  if (study.as_written.all.cost.is_whole())
    html += top_jobs(study, "costs", "The dearest jobs", [](const JobOutcome& job) { return job.cost.known; });
  return html + notes_section(findings) + "</html>\n";
}

}  // namespace neap::replay
