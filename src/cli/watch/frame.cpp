#include "cli/watch/frame.h"

#include <algorithm>

#include "base/text.h"
#include "cli/output.h"
#include "cli/watch/node_map.h"

namespace neap::cli::watch {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t widest_label = 24;
constexpr std::string_view bold = "1";

// A job's reason or a script's words must neither steer the terminal nor take an unknown width.
std::string plain(std::string_view text) {
  std::string kept;
  for (const unsigned char c : text) {
    if ((c & 0xC0) != 0x80) kept += c < ' ' ? ' ' : c > '~' ? '?' : static_cast<char>(c);
  }
  return kept;
}

std::string cut(std::string_view text, std::size_t width) {
  std::string line = plain(text);
  if (line.size() > width) line = line.substr(0, width - std::min<std::size_t>(width, 1)) + "~";
  return line.substr(0, width);
}

Lines wrapped(std::string_view text, std::size_t width, std::size_t most_lines) {
  Lines lines;
  for (std::string rest = plain(text); !trim(rest).empty();) {
    if (rest.size() <= width || lines.size() + 1 == most_lines) {
      lines.push_back(cut(rest, width));
      break;
    }
    const std::size_t space = rest.rfind(' ', width);
    const std::size_t end = space == std::string::npos || space < width / 2 ? width : space;
    lines.push_back(rest.substr(0, end));
    rest = "    " + std::string(trim(rest.substr(end)));
  }
  return lines;
}

std::string_view colour_of(Look look) {
  static constexpr std::array colours{"2", "36", "32", "33", "35", "1;31"};
  return colours.at(std::to_underlying(look));
}

std::string painted(std::string_view text, std::string_view colour, Canvas canvas) {
  return canvas.has_colour ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : std::string(text);
}

std::string heading(std::string_view text, Canvas canvas) { return painted(cut(text, canvas.columns), bold, canvas); }

Lines title_of(const Scene& scene, Canvas canvas) {
  const std::string clock = format_time(scene.seen).substr(11, 8) + " UTC";
  const std::size_t room = canvas.columns - clock.size() - 1;
  Lines lines{heading(fmt::format("{:{}} {}", cut(headline_of(scene.cluster), room), room, clock), canvas)};
  for (const std::string& line : spend_lines(scene.cluster)) lines.push_back(cut(line, canvas.columns));
  return lines;
}

Lines legend_of(std::span<const Strip> strips, Canvas canvas) {
  Lines lines(1);
  std::size_t used = 0;
  for (const Look look : all_looks) {
    std::size_t count = 0;
    for (const Strip& strip : strips) count += std::ranges::count(strip.nodes, look);
    const std::string words = fmt::format(" {} {}", count, name_of(look));
    const std::string_view gap = used == 0 ? "" : "  ";
    if (used + gap.size() + 1 + words.size() > canvas.columns) {
      lines.emplace_back();
      used = 0;
    } else {
      lines.back() += gap;
      used += gap.size();
    }
    lines.back() += painted(std::string(1, mark_of(look)), colour_of(look), canvas) + words;
    used += 1 + words.size();
  }
  return lines;
}

std::string marks_of(std::span<const Look> marks, Canvas canvas) {
  std::string text;
  for (auto run = marks.begin(); run != marks.end();) {
    const auto end = std::find_if(run, marks.end(), [&](Look look) { return look != *run; });
    text += painted(std::string(end - run, mark_of(*run)), colour_of(*run), canvas);
    run = end;
  }
  return text;
}

Lines nodes_part(const std::vector<Strip>& strips, Canvas canvas, std::size_t most_lines) {
  std::size_t label_width = std::string_view("999 others").size();
  for (const Strip& strip : strips) label_width = std::max(label_width, strip.label.size());
  label_width = std::min({label_width, widest_label, canvas.columns / 3});
  const Lines legend = legend_of(strips, canvas);
  const std::size_t marks_per_row = (canvas.columns - label_width - 1) / 10 * 10;
  const NodeMap map = fit_map(strips, marks_per_row, std::max(most_lines, legend.size() + 2) - legend.size() - 1);
  Lines lines{heading(
      map.nodes_per_mark == 1 ? "NODES" : fmt::format("NODES  a mark shows the most notable of {}", map.nodes_per_mark),
      canvas)};
  for (const auto& row : map.rows)
    lines.push_back(fmt::format("{:{}} {}", cut(row.label, label_width), label_width, marks_of(row.marks, canvas)));
  lines.insert(lines.end(), legend.begin(), legend.end());
  return lines;
}

// Jobs that fare alike share a line, so that a thousand are as readable as three.
Lines queue_part(const Result<std::vector<slurm::Job>>& jobs, Canvas canvas, std::size_t most_lines) {
  if (!jobs) return {heading("QUEUE  unknown: " + jobs.error().cause, canvas)};
  std::map<std::pair<std::string, std::string>, std::vector<const slurm::Job*>> alike;
  std::size_t waiting = 0;
  for (const slurm::Job& job : *jobs) {
    const bool boots = job.state == "CONFIGURING";
    waiting += boots || job.is_pending() ? 1 : 0;
    const std::string fate = job.is_pending() ? "waiting" + (job.reason == "None" ? "" : ": " + job.reason)
                             : boots          ? "waiting: nodes boot"
                                              : lower_case(job.state);
    alike[{fmt::format("{}", fmt::join(job.partitions, ",")), fate}].push_back(&job);
  }
  Lines lines{heading(
      jobs->empty() ? "QUEUE  empty" : fmt::format("QUEUE  {} running, {} waiting", jobs->size() - waiting, waiting),
      canvas)};
  std::size_t shown = 0;
  for (const auto& [key, members] : alike) {
    if (lines.size() + 1 >= most_lines && shown + members.size() < jobs->size()) {
      lines.push_back(cut(fmt::format("and {} more; see squeue", jobs->size() - shown), canvas.columns));
      break;
    }
    std::vector<std::string_view> labels;
    for (const slurm::Job* job : std::span(members).first(std::min(members.size(), canvas.columns)))
      labels.emplace_back(job->label);
    lines.push_back(cut(fmt::format("{:14} {:>5} {:28} {}", cut(key.first, 14), members.size(), cut(key.second, 28),
                                    fmt::join(labels, " ")),
                        canvas.columns));
    shown += members.size();
  }
  return lines;
}

Lines problems_part(const Scene& scene, Canvas canvas, std::size_t most_lines) {
  std::vector<Finding> findings = scene.cluster.status.findings;
  std::ranges::sort(findings, {}, [](const Finding& each) { return std::tie(each.severity, each.code, each.nodes); });
  if (scene.staleness)
    findings.insert(findings.begin(), {.message = "this view is out of date: " + scene.staleness->cause});
  Lines lines{heading(findings.empty() ? "PROBLEMS  none" : fmt::format("PROBLEMS  {}", findings.size()), canvas)};
  const std::size_t share = std::max<std::size_t>((most_lines - 1) / std::max<std::size_t>(findings.size(), 1), 1);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (lines.size() + 1 >= most_lines && i + 1 < findings.size()) {
      lines.push_back(cut(fmt::format("and {} more; see neap status", findings.size() - i), canvas.columns));
      break;
    }
    const Finding& finding = findings[i];
    const std::string text = fmt::format("{}: {}{}{}{}{}", name_of(finding.severity),
                                         cut(finding.nodes, canvas.columns / 3), finding.nodes.empty() ? "" : ": ",
                                         finding.message, finding.fix.empty() ? "" : ". Fix: ", finding.fix);
    for (const std::string& line : wrapped(text, canvas.columns, share))
      lines.push_back(finding.severity == Severity::error ? painted(line, colour_of(Look::trouble), canvas) : line);
  }
  return lines;
}

}  // namespace

std::vector<std::string> draw(const Scene& scene, Canvas canvas) {
  constexpr Canvas smallest{.columns = 40, .rows = 16};
  if (canvas.columns < smallest.columns || canvas.rows < smallest.rows)
    return {cut(fmt::format("needs {}x{}", smallest.columns, smallest.rows), canvas.columns)};
  Lines lines = title_of(scene, canvas);
  constexpr std::size_t gaps = 3;
  const std::size_t room = canvas.rows - lines.size() - gaps;
  // The map can be coarsened, so it leaves the others their share; then they take what it has left.
  const std::size_t least_for_jobs = queue_part(scene.jobs, canvas, room / 4).size();
  const std::size_t least_for_problems = problems_part(scene, canvas, room / 4).size();
  const Lines nodes =
      nodes_part(strips_of(scene.spec, scene.cluster.status), canvas, room - least_for_jobs - least_for_problems);
  const Lines problems = problems_part(scene, canvas, room - nodes.size() - least_for_jobs);
  const Lines queue = queue_part(scene.jobs, canvas, room - nodes.size() - problems.size());
  for (const Lines* part : {&nodes, &queue, &problems}) {
    lines.emplace_back();
    lines.insert(lines.end(), part->begin(), part->end());
  }
  return lines;
}

}  // namespace neap::cli::watch
