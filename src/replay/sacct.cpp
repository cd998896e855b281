// The output of sacct --parsable2 or --parsable, with any choice and order of columns.

#include <algorithm>
#include <array>
#include <unordered_set>

#include "base/text.h"
#include "replay/sacct_values.h"
#include "replay/trace_formats.h"

namespace neap::replay {
namespace {

enum class Field {
  id,
  name,
  user,
  queue,
  state,
  submit,
  eligible,
  start,
  end,
  elapsed,
  elapsed_raw,
  limit,
  limit_raw,
  nodes,
  cpus,
  resources,
  memory,
};

// For each field, the columns that give it, the best first.
constexpr auto columns_of_fields = std::to_array<std::string_view>(
    {"JobID JobIDRaw", "JobName", "User UID", "Partition", "State", "Submit", "Eligible", "Start", "End", "Elapsed",
     "ElapsedRaw", "Timelimit", "TimelimitRaw", "NNodes AllocNodes ReqNodes", "NCPUS AllocCPUS ReqCPUS",
     "AllocTRES ReqTRES", "ReqMem"});
// sacct does not escape a | in these.
constexpr auto free_texts = std::to_array<std::string_view>(
    {"JobName", "Comment", "AdminComment", "SystemComment", "Constraints", "Extra", "SubmitLine", "WorkDir"});
constexpr std::size_t no_column = std::string_view::npos;

constexpr Remark job_step{.code = "job_step",
                          .noun = "step",
                          .what = "of jobs left out, as a step runs on its job's nodes",
                          .fix = "nothing; sacct --allocations leaves steps out"};
constexpr Remark repeated_row{.code = "repeated_row",
                              .noun = "row",
                              .what = "left out for repeating the id and start of an earlier one",
                              .fix = "nothing, if the trace joins exports that overlap"};
constexpr Remark unfinished{.code = "unfinished_job",
                            .noun = "job",
                            .what = "had not ended, and replayed for the time run until then",
                            .fix = "nothing"};
constexpr Remark endless{.code = "unknown_length",
                         .severity = Severity::warning,
                         .noun = "job",
                         .what = "left out for want of an end",
                         .fix = "add Elapsed to sacct's --format"};

std::size_t column_named(std::span<const std::string_view> header, std::string_view names) {
  for (const auto name : words_of(names)) {
    const auto found = std::ranges::find_if(header, [&](auto each) { return equal_ignoring_case(trim(each), name); });
    if (found != header.end()) return found - header.begin();
  }
  return no_column;
}

class SacctReader final : public RowReader {
 public:
  using RowReader::RowReader;

  Result<> read(std::string_view line, int number) override {
    // Exports that were joined have a header each.
    if (is_sacct_header(line)) return read_header(line);
    ++trace_.rows;
    NEAP_TRY(split_row(line));
    const std::string_view id = at(Field::id).text;
    if (id.empty() || id.front() < '0' || id.front() > '9')
      return bad_value(at(Field::id).column, id, "a job's id", "remove the line");
    if (id.contains('.')) {
      tally_.add(job_step, number);
      return {};
    }
    return read_job(number);
  }

 private:
  bool has(Field field) const { return columns_[std::to_underlying(field)] != no_column; }

  Cell at(Field field) const {
    const std::size_t column = columns_[std::to_underlying(field)];
    return column == no_column ? Cell{} : Cell{trim(header_[column]), trim(cells_[column])};
  }

  Result<> read_header(std::string_view line) {
    header_ = split(line, '|');
    std::ranges::transform(columns_of_fields, columns_.begin(),
                           [&](auto names) { return column_named(header_, names); });
    free_columns_.clear();
    for (const auto name : free_texts) {
      if (const std::size_t column = column_named(header_, name); column != no_column) free_columns_.push_back(column);
    }
    std::ranges::sort(free_columns_);
    std::vector<std::string_view> missing;
    if (!has(Field::id)) missing.emplace_back("JobID");
    if (!has(Field::submit)) missing.emplace_back("Submit");
    if (!has(Field::elapsed) && !has(Field::elapsed_raw) && !(has(Field::start) && has(Field::end)))
      missing.emplace_back("Elapsed (or Start and End)");
    if (!has(Field::nodes) && !has(Field::cpus) && !has(Field::resources)) missing.emplace_back("NCPUS (or NNodes)");
    if (missing.empty()) return {};
    return fail("bad_trace", fmt::format("the header lacks {}", fmt::join(missing, " and ")),
                fmt::format("save the output of: {}", sacct_command));
  }

  // Surplus bars belong to free text. Columns before the first such text count from the left, and those after the last
  // from the right.
  Result<> split_row(std::string_view line) {
    cells_ = split(line, '|');
    if (cells_.size() == header_.size()) return {};
    const auto mismatch = [&](std::string_view why, std::string fix) {
      return fail(
          "bad_trace",
          fmt::format("the line has {}, and the header {}{}", counted(cells_.size(), "field"), header_.size(), why),
          std::move(fix));
    };
    if (cells_.size() < header_.size())
      return mismatch("", "remove the line if it is no job, or join it to the next if a job's name holds a line end");
    if (free_columns_.empty()) return mismatch("", "remove the line, or give it the columns of the header");
    const std::size_t first = free_columns_.front();
    const std::size_t last = free_columns_.back();
    const auto is_between = [&](std::size_t column) {
      return column > first && column < last && !std::ranges::binary_search(free_columns_, column);
    };
    if (std::ranges::any_of(columns_, is_between))
      return mismatch(fmt::format(": a | may belong to {} or to {}", header_[first], header_[last]),
                      "put those columns side by side in sacct's --format, or keep only JobName");
    const std::size_t name = columns_[std::to_underlying(Field::name)];
    const auto joined = cells_.begin() + static_cast<std::ptrdiff_t>(name == no_column ? first : name);
    const auto surplus = std::ssize(cells_) - std::ssize(header_);
    *joined = std::string_view(joined->begin(), joined[surplus].end());
    cells_.erase(joined + 1, joined + 1 + surplus);
    return {};
  }

  Result<Demand> read_demand() const {
    Demand demand = NEAP_TRY(resources_in(at(Field::resources)));
    if (const int nodes = NEAP_TRY(count_in(at(Field::nodes))); nodes > 0) demand.nodes = nodes;
    if (const int cpus = NEAP_TRY(count_in(at(Field::cpus))); cpus > 0) demand.cpus = cpus;
    if (demand.memory_mib == 0) demand.memory_mib = NEAP_TRY(memory_in(at(Field::memory), demand));
    return demand;
  }

  // Elapsed is right also across a change of the clocks.
  Result<std::optional<Duration>> read_length(std::optional<Time> start, std::optional<Time> end) const {
    if (const auto raw = NEAP_TRY(raw_span_in(at(Field::elapsed_raw), 1s))) return raw;
    if (const auto elapsed = NEAP_TRY(span_in(at(Field::elapsed)))) return elapsed;
    if (!start || !end) return std::nullopt;
    if (*end >= *start && *end - *start <= longest_job) return *end - *start;
    return fail("bad_trace", *end < *start ? "the job ends before it starts" : "the job runs for more than ten years",
                "add Elapsed to sacct's --format, or remove the line");
  }

  Result<> read_job(int number) {
    const auto submit = NEAP_TRY(moment_in(at(Field::submit)));
    if (!submit) return bad_value("Submit", at(Field::submit).text, "a time", "correct the line, or remove it");
    const auto start = NEAP_TRY(moment_in(at(Field::start)));
    const auto end = NEAP_TRY(moment_in(at(Field::end)));
    const auto length = NEAP_TRY(read_length(start, end));
    Job job{.line = number,
            .id = std::string(at(Field::id).text),
            .name = std::string(at(Field::name).text),
            .user = std::string(at(Field::user).text),
            .queue = std::string(at(Field::queue).text),
            .submitted = std::max(*submit, NEAP_TRY(moment_in(at(Field::eligible))).value_or(*submit)),
            .length = length.value_or(0s),
            .limit = NEAP_TRY(has(Field::limit) ? span_in(at(Field::limit)) : raw_span_in(at(Field::limit_raw), 1min)),
            .demand = NEAP_TRY(read_demand())};
    if (start) job.recorded_wait = std::max<Duration>(*start - job.submitted, 0s);

    // Older releases give a job that was cancelled in the queue that moment as its start and end.
    const std::string_view state = at(Field::state).text;
    const bool was_only_queued = job.length == 0s && (state.starts_with("CANCELLED") || state.starts_with("PENDING"));
    if ((has(Field::start) && !start) || was_only_queued || (job.demand.nodes == 0 && job.demand.cpus == 0)) {
      tally_.add(never_started, number);
    } else if (!length) {
      tally_.add(endless, number);
    } else if (!seen_.insert(fmt::format("{} {}", job.id, start.value_or(*submit).time_since_epoch().count())).second) {
      tally_.add(repeated_row, number);
    } else {
      if (has(Field::end) ? !end : state == "RUNNING") tally_.add(unfinished, number);
      trace_.jobs.push_back(std::move(job));
    }
    return {};
  }

  std::vector<std::string_view> header_;
  std::array<std::size_t, columns_of_fields.size()> columns_{};
  std::vector<std::size_t> free_columns_;
  std::vector<std::string_view> cells_;
  std::unordered_set<std::string> seen_;
};

}  // namespace

bool is_sacct_header(std::string_view line) {
  // Whatever its job is called, a row has digits.
  if (!line.contains('|') || line.find_first_of(";0123456789") != std::string_view::npos) return false;
  const auto header = split(line, '|');
  const auto is_there = [&](auto names) { return column_named(header, names) != no_column; };
  return std::ranges::count_if(columns_of_fields, is_there) >= 2;
}

std::unique_ptr<RowReader> sacct_reader(Trace& trace, Tally& tally) {
  return std::make_unique<SacctReader>(trace, tally);
}

}  // namespace neap::replay
