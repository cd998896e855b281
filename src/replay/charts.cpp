#include "replay/charts.h"

#include <algorithm>
#include <cmath>

#include "base/markup.h"
#include "replay/tables.h"

namespace neap::replay {
namespace {

constexpr double chart_width = 920;
constexpr double left_edge = 70;
constexpr double right_edge = chart_width - 30;

// Maps values to pixels, with round numbers for its ticks.
class Axis {
 public:
  Axis(double least, double most, double from, double to, int ticks) : from_(from), to_(to) {
    if (most - least <= 1e-6 * most) {
      least = 0;
      most = most > 0 ? most : 1;
    }
    const double rough = (most - least) / ticks;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step_ = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    least_ = std::floor(least / step_) * step_;
    steps_ = static_cast<int>(std::ceil((most - least_) / step_));
  }

  double operator()(double value) const { return from_ + (to_ - from_) * (value - least_) / (step_ * steps_); }

  // Calls `draw` with each tick's pixel and label.
  void each_tick(const auto& draw) const {
    const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step_))));
    for (int i = 0; i <= steps_; ++i)
      draw((*this)(least_ + i * step_), fmt::format("{:.{}f}", least_ + i * step_, decimals));
  }

 private:
  double from_;
  double to_;
  double least_ = 0;
  double step_ = 1;
  int steps_ = 1;
};

struct TimeUnit {
  std::string_view name;
  Duration length;

  double count(Duration span) const { return hours_in(span) / hours_in(length); }
};

TimeUnit unit_for(Duration longest) {
  if (longest > 96h) return {"days", 24h};
  if (longest > 4h) return {"hours", 1h};
  return longest > 4min ? TimeUnit{"minutes", 1min} : TimeUnit{"seconds", 1s};
}

std::string label_at(double x, double y, std::string_view style, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style, markup_escape(text));
}

std::string rules_of(const Axis& axis, double top, std::string_view title) {
  std::string svg = label_at(left_edge, top - 12, "name", title);
  axis.each_tick([&](double y, const std::string& label) {
    svg += fmt::format(R"(<path class="rule" d="M{} {:.1f}H{}"/>)", left_edge, y, right_edge);
    svg += label_at(left_edge - 8, y + 4, "end", label);
  });
  return svg;
}

std::string scale_of(const Axis& axis, double bottom, std::string_view title) {
  std::string svg = label_at((left_edge + right_edge) / 2, bottom + 40, "name middle", title);
  axis.each_tick([&](double x, const std::string& label) {
    svg += fmt::format(R"(<path class="rule" d="M{:.1f} {}v5"/>)", x, bottom);
    svg += label_at(x, bottom + 19, "middle", label);
  });
  return svg;
}

std::string framed(std::string_view kind, std::string_view description, double height, std::string_view content) {
  return fmt::format(R"(<svg class="{}" role="img" aria-label="{}" viewBox="0 0 {} {}">{}</svg>)", kind,
                     markup_escape(description), chart_width, height, content) +
         "\n";
}

struct Mark {
  double x = 0;
  double y = 0;
  std::string label;
};

// Points that nearly coincide share a label.
std::string labels_of(std::span<const Mark> marks) {
  std::vector<Mark> merged;
  for (const Mark& mark : marks) {
    const auto near = std::ranges::find_if(
        merged, [&](const Mark& each) { return std::hypot(each.x - mark.x, each.y - mark.y) < 14; });
    if (near == merged.end()) {
      merged.push_back(mark);
    } else {
      near->label += ", " + mark.label;
    }
  }
  std::string svg;
  for (const Mark& mark : merged) {
    const bool is_at_the_edge = mark.x + 8.0 * static_cast<double>(mark.label.size()) + 10 > chart_width;
    svg +=
        label_at(mark.x + (is_at_the_edge ? -10 : 10), mark.y - 9, is_at_the_edge ? "value end" : "value", mark.label);
  }
  return svg;
}

}  // namespace

std::string timeline_chart(const Timeline& timeline) {
  const std::vector<Levels> means = timeline.means();
  Levels most{.busy = 1, .waiting_jobs = 1};
  for (const Levels& levels : means)
    most = {.busy = std::max(most.busy, levels.nodes()),
            .waiting_jobs = std::max(most.waiting_jobs, levels.waiting_jobs)};
  const TimeUnit unit = unit_for(timeline.end());
  const Axis time(0, unit.count(timeline.end()), left_edge, right_edge, 16);
  const auto count_axis = [](double highest, double bottom, double top, double ticks) {
    return Axis(0, highest, bottom, top, static_cast<int>(std::min(ticks, std::ceil(highest))));
  };
  const Axis nodes = count_axis(std::ceil(most.busy - 1e-6), 230, 30, 6);
  const Axis jobs = count_axis(std::ceil(most.waiting_jobs - 1e-6), 360, 280, 3);
  const auto area = [&](std::string_view style, const Axis& height, const auto& level_of) {
    std::string path = fmt::format(R"(<path class="{}" d="M{} {})", style, left_edge, height(0));
    for (int i = 0; i < std::ssize(means); ++i) {
      path += fmt::format("V{:.1f}H{:.1f}", height(level_of(means[i])),
                          time(unit.count(std::min(timeline.step() * (i + 1), timeline.end()))));
    }
    return fmt::format(R"({}V{}z"/>)", path, height(0));
  };
  std::string svg = rules_of(nodes, 30, "Nodes") + rules_of(jobs, 280, "Jobs that wait");
  svg += area("idle", nodes, [](const Levels& levels) { return levels.nodes(); });
  svg += area("booting", nodes, [](const Levels& levels) { return levels.busy + levels.booting; });
  svg += area("busy", nodes, [](const Levels& levels) { return levels.busy; });
  svg += area("waiting", jobs, [](const Levels& levels) { return levels.waiting_jobs; });
  double x = right_edge - 230;
  for (const std::string_view use : {"busy", "booting", "idle"}) {
    svg += fmt::format(R"(<rect class="{}" x="{}" y="8" width="11" height="11"/>)", use, x) +
           label_at(x + 16, 18, "", use);
    x += 40 + 8 * static_cast<double>(use.size());
  }
  svg += scale_of(time, 360, fmt::format("{} since the first job was submitted", unit.name));
  return framed("timeline", "Nodes and waiting jobs over time", 410, svg);
}

bool is_wholly_priced(const Study& study) {
  const auto is_priced = [](const Report& report) { return report.all.cost.is_whole(); };
  return is_priced(study.as_written) && std::ranges::all_of(study.sweep, is_priced);
}

std::string curve_chart(const Study& study) {
  std::vector<const Report*> reports;
  for (const Report& report : study.sweep) {
    if (report.all.waits) reports.push_back(&report);
  }
  if (study.as_written.all.waits) reports.push_back(&study.as_written);
  if (reports.empty()) return {};
  const bool is_priced = is_wholly_priced(study);
  const auto wait_of = [](const Report* report) { return report->all.waits->mean; };
  const auto outlay_of = [&](const Report* report) {
    return is_priced ? report->all.cost.known : report->all.hours.nodes();
  };
  const auto [quickest, slowest] = std::ranges::minmax(reports, {}, wait_of);
  const auto [cheapest, dearest] = std::ranges::minmax(reports, {}, outlay_of);
  const TimeUnit unit = unit_for(wait_of(slowest));
  const Axis wait(unit.count(wait_of(quickest)), unit.count(wait_of(slowest)), left_edge, right_edge, 10);
  const Axis outlay(outlay_of(cheapest), outlay_of(dearest), 310, 44, 6);

  std::string line;
  std::string points;
  std::vector<Mark> marks;
  for (const Report* report : reports) {
    const bool is_own = report == &study.as_written;
    const Mark& mark = marks.emplace_back(
        Mark{wait(unit.count(wait_of(report))), outlay(outlay_of(report)), is_own ? "the file" : report->value});
    if (!is_own) line += fmt::format("{:.1f},{:.1f} ", mark.x, mark.y);
    const std::string details = fmt::format("{}: {} jobs, a mean wait of {}, {} node-hours, cost {}", mark.label,
                                            report->all.jobs, format_span(wait_of(report)),
                                            format_hours(report->all.hours.nodes()), format_estimate(report->all.cost));
    points += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)",
                          is_own ? "own" : "point", mark.x, mark.y, is_own ? 8 : 4.5, markup_escape(details));
  }
  const std::string_view title = is_priced ? "Cost in dollars" : "Node-hours";
  return framed(
      "curve", fmt::format("{} against the mean wait, by {}", title, study.setting), 360,
      fmt::format(R"({}{}<polyline points="{}"/>{}{})", rules_of(outlay, 30, title),
                  scale_of(wait, 310, fmt::format("mean wait in {}", unit.name)), line, points, labels_of(marks)));
}

}  // namespace neap::replay
