// The Standard Workload Format: 18 numbers a job, of which -1 means "not known".

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "replay/trace_formats.h"

namespace neap::replay {
namespace {

struct SwfRecord {
  double number, submit, wait, run, processors, cpu_time, used_memory, asked_processors, asked_time, asked_memory,
      status, user, group, program, queue, partition, preceding_job, think_time;
};
constexpr std::size_t swf_fields = sizeof(SwfRecord) / sizeof(double);
constexpr double cancelled = 5;
constexpr std::string_view start_label = "UnixStartTime:";

constexpr Remark partial_run{.code = "partial_run",
                             .noun = "row",
                             .what = "left out as part of a swapped job, which has a row for its whole run",
                             .fix = "nothing"};
constexpr Remark sizeless{.code = "unknown_size",
                          .severity = Severity::warning,
                          .noun = "job",
                          .what = "left out for want of a submit time or a count of processors",
                          .fix = "fill in fields 2 and 5"};

Duration from_seconds(double seconds) { return Duration(std::llround(seconds * 1000)); }

Result<SwfRecord> parse_swf_record(std::string_view line) {
  const auto words = words_of(line);
  if (words.size() != swf_fields)
    return fail("bad_trace",
                fmt::format("the line has {}, and a job in the Standard Workload Format has {}",
                            counted(words.size(), "field"), swf_fields),
                "write -1 for what is not known, and start a comment with ;");
  std::array<double, swf_fields> values{};
  for (std::size_t i = 0; i < swf_fields; ++i) {
    const auto value = parse_number(words[i]);
    if (!value || std::abs(*value) > 1e12)
      return bad_value(fmt::format("field {}", i + 1), words[i], "a number of at most 12 digits",
                       "write -1 if it is not known");
    values[i] = *value;
  }
  const auto record = std::bit_cast<SwfRecord>(values);
  const auto too_large = [&](std::size_t field, std::string_view wanted) {
    return bad_value(fmt::format("field {}", field), words[field - 1], wanted, "correct the line, or remove it");
  };
  if (from_seconds(record.submit) > latest_moment) return too_large(2, "a submit time in seconds");
  if (from_seconds(record.run) > longest_job) return too_large(4, "a run time in seconds");
  if (record.processors > largest_count) return too_large(5, "a count of processors");
  if (record.asked_processors > largest_count) return too_large(8, "a count of processors");
  return record;
}

class SwfReader final : public RowReader {
 public:
  SwfReader(Trace& trace, Tally& tally) : RowReader(trace, tally) { trace.has_dates = false; }

  Result<> read(std::string_view line, int number) override {
    if (line.starts_with(';')) {
      read_comment(trim(line.substr(1)));
      return {};
    }
    ++trace_.rows;
    const SwfRecord record = NEAP_TRY(parse_swf_record(line));
    const double cpus = std::ceil(record.processors > 0 ? record.processors : record.asked_processors);
    if (record.status > 1 && record.status < cancelled) {
      tally_.add(partial_run, number);
    } else if (record.run < 0 || (record.run == 0 && record.status == cancelled)) {
      tally_.add(never_started, number);
    } else if (cpus <= 0 || record.submit < 0) {
      tally_.add(sizeless, number);
    } else {
      add_job(record, cpus, number);
    }
    return {};
  }

 private:
  void read_comment(std::string_view comment) {
    if (!comment.starts_with(start_label) || trace_.rows > 0) return;
    const auto seconds = parse_integer(trim(comment.substr(start_label.size())));
    if (!seconds || *seconds <= 0 || *seconds > latest_moment / 1s) return;
    origin_ = Time(*seconds * 1s);
    trace_.has_dates = true;
  }

  void add_job(const SwfRecord& record, double cpus, int number) {
    const double memory_mib = std::clamp(std::ceil(record.asked_memory * cpus / 1024), 0.0, 1e15);
    Job& job = trace_.jobs.emplace_back(
        Job{.line = number,
            .id = fmt::format("{}", record.number),
            .user = record.user < 0 ? "" : fmt::format("{}", record.user),
            .submitted = origin_ + from_seconds(record.submit),
            .length = from_seconds(record.run),
            .demand = {.cpus = static_cast<int>(cpus), .memory_mib = static_cast<std::int64_t>(memory_mib)}});
    if (job.submitted > Time(latest_moment)) trace_.has_dates = false;
    if (record.asked_time > 0) job.limit = from_seconds(record.asked_time);
    if (record.wait >= 0) job.recorded_wait = from_seconds(record.wait);
  }

  Time origin_;
};

}  // namespace

bool is_swf_line(std::string_view line) {
  if (trim(line).starts_with(';')) return true;
  // Also a damaged record, so that it is refused rather than taken for a title.
  const auto words = words_of(line);
  const auto numbers = std::ranges::count_if(words, [](auto word) { return parse_number(word).has_value(); });
  return numbers >= 4 && 4 * numbers >= 3 * std::ssize(words);
}

std::unique_ptr<RowReader> swf_reader(Trace& trace, Tally& tally) { return std::make_unique<SwfReader>(trace, tally); }

}  // namespace neap::replay
