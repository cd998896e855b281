#include "replay/sacct_values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "replay/trace_formats.h"

namespace neap::replay {
namespace {

constexpr auto export_again = "use the file as sacct wrote it, with SLURM_TIME_FORMAT unset; a spreadsheet changes it";
// A smaller number is no count of seconds since 1970, but perhaps a spreadsheet's count of days, or 20260302.
constexpr std::int64_t earliest_second = 100'000'000;

bool says_nothing(std::string_view text) {
  constexpr auto words =
      std::to_array<std::string_view>({"", "Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"});
  return std::ranges::any_of(words, [&](auto word) { return equal_ignoring_case(word, text); });
}

// -1 unless it is a whole number from 0 to `most`.
std::int64_t bounded(std::string_view text, std::int64_t most) {
  const std::int64_t number = parse_integer(text).value_or(-1);
  return number >= 0 && number <= most ? number : -1;
}

std::optional<Duration> parse_clock(std::string_view text) {
  const auto dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const std::int64_t days = has_days ? bounded(text.substr(0, dash), largest_count) : 0;
  const auto parts = split(has_days ? text.substr(dash + 1) : text, ':');
  if (days < 0 || (parts.size() != 3 && (parts.size() != 2 || has_days))) return std::nullopt;
  std::int64_t seconds = 0;
  for (const auto& part : parts) {
    const std::int64_t number = bounded(part, &part == parts.data() ? largest_count : 59);
    if (number < 0) return std::nullopt;
    seconds = seconds * 60 + number;
  }
  return std::chrono::days(days) + seconds * 1s;
}

std::optional<Time> parse_moment(std::string_view text) {
  if (const std::int64_t seconds = bounded(text, latest_moment / 1s); seconds >= earliest_second)
    return Time(seconds * 1s);
  if (text.size() != 19 || text[4] != '-' || text[7] != '-' || (text[10] != 'T' && text[10] != ' ') || text[13] != ':')
    return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(bounded(text.substr(0, 4), 2199))),
                                         std::chrono::month(static_cast<unsigned>(bounded(text.substr(5, 2), 12))),
                                         std::chrono::day(static_cast<unsigned>(bounded(text.substr(8, 2), 31))));
  const auto clock = parse_clock(text.substr(11));
  if (!date.ok() || date.year() < std::chrono::year(1970) || !clock || *clock >= 24h) return std::nullopt;
  return Time(std::chrono::sys_days(date)) + *clock;
}

// A number with one of `units` after it, each 1024 times the one before. The result is in `plain`, one of them.
std::optional<double> parse_scaled(std::string_view text, std::string_view units, char plain) {
  const bool has_unit = !text.empty() && units.contains(text.back());
  const auto number = parse_number(text.substr(0, text.size() - (has_unit ? 1 : 0)));
  if (!number || *number < 0) return std::nullopt;
  const int steps = has_unit ? static_cast<int>(units.find(text.back())) - static_cast<int>(units.find(plain)) : 0;
  return std::ldexp(*number, 10 * steps);
}

Result<std::int64_t> mebibytes_in(const Cell& cell, int times) {
  const auto each = parse_scaled(cell.text, "KMGTP", 'M');
  if (!each || *each * times > 1e15) return bad_value(cell.column, cell.text, "an amount such as 16G", export_again);
  return static_cast<std::int64_t>(std::ceil(*each * times));
}

}  // namespace

Result<std::optional<Time>> moment_in(const Cell& cell) {
  if (says_nothing(cell.text)) return std::nullopt;
  if (const auto moment = parse_moment(cell.text)) return moment;
  return bad_value(cell.column, cell.text, "a time such as 2026-03-02T09:30:00", export_again);
}

Result<std::optional<Duration>> span_in(const Cell& cell) {
  if (says_nothing(cell.text)) return std::nullopt;
  if (const auto span = parse_clock(cell.text); span && *span <= longest_job) return span;
  return bad_value(cell.column, cell.text, "a duration such as 1-02:30:00", export_again);
}

Result<std::optional<Duration>> raw_span_in(const Cell& cell, Duration unit) {
  if (says_nothing(cell.text)) return std::nullopt;
  if (const std::int64_t count = bounded(cell.text, longest_job / unit); count >= 0) return count * unit;
  return bad_value(cell.column, cell.text, unit == 1s ? "a count of seconds" : "a count of minutes", export_again);
}

Result<int> count_in(const Cell& cell) {
  if (says_nothing(cell.text)) return 0;
  // Without --noconvert, sacct writes 2048 nodes as 2K.
  const auto count = parse_scaled(cell.text, " KM", ' ');
  const bool is_whole = count && (cell.text.back() > '9' || !cell.text.contains('.') || cell.text.ends_with(".0"));
  if (!is_whole || *count > largest_count) return bad_value(cell.column, cell.text, "a count", export_again);
  return static_cast<int>(std::lround(*count));
}

Result<Demand> resources_in(const Cell& cell) {
  Demand demand;
  if (says_nothing(cell.text)) return demand;
  int typed_gpus = 0;
  for (const auto item : split(cell.text, ',')) {
    const auto equals = item.find('=');
    if (equals == std::string_view::npos)
      return bad_value(cell.column, cell.text, "a list such as cpu=8,mem=16G,node=1", export_again);
    const std::string_view key = item.substr(0, equals);
    const Cell value{cell.column, item.substr(equals + 1)};
    if (key == "node") demand.nodes = NEAP_TRY(count_in(value));
    if (key == "cpu") demand.cpus = NEAP_TRY(count_in(value));
    if (key == "mem") demand.memory_mib = NEAP_TRY(mebibytes_in(value, 1));
    if (key == "gres/gpu") demand.gpus = NEAP_TRY(count_in(value));
    if (key.starts_with("gres/gpu:")) typed_gpus = std::min<int>(typed_gpus + NEAP_TRY(count_in(value)), largest_count);
  }
  demand.gpus = std::max(demand.gpus, typed_gpus);
  return demand;
}

Result<std::int64_t> memory_in(const Cell& cell, const Demand& demand) {
  // Some releases write "0?" for a job that named no memory.
  if (says_nothing(cell.text) || cell.text.ends_with('?')) return 0;
  if (!cell.text.ends_with('c') && !cell.text.ends_with('n')) return mebibytes_in(cell, 1);
  return mebibytes_in({cell.column, cell.text.substr(0, cell.text.size() - 1)},
                      std::max(1, cell.text.ends_with('c') ? demand.cpus : demand.nodes));
}

}  // namespace neap::replay
