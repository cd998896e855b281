#include "replay/trace.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "replay/trace_formats.h"

namespace neap::replay {
namespace {

constexpr std::size_t most_errors = 5;
constexpr std::size_t longest_quote = 40;
constexpr Remark title{.code = "title_line",
                       .noun = "line",
                       .what = "before the jobs passed over as a title",
                       .fix = "nothing, unless it was meant as a job"};

Error unknown_format(std::string_view text) {
  if (text.starts_with("\x1f\x8b")) return {"bad_trace", "the trace is compressed", "unpack it with gunzip"};
  const std::string fix = fmt::format("save the output of: {}", sacct_command);
  if (trim(text).empty()) return {"bad_trace", "the trace is empty", fix};
  if (lower_case(text.substr(0, 1000)).contains("jobid"))
    return {"bad_trace", "the names in the header are not those of sacct, separated by |", fix};
  if (text.contains('|')) return {"bad_trace", "no header line names the columns, as with sacct --noheader", fix};
  return {"bad_trace", "the trace is neither output of sacct --parsable2 nor in the Standard Workload Format", fix};
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

Failure bad_value(std::string_view column, std::string_view value, std::string_view wanted, std::string fix) {
  return fail("bad_trace", fmt::format("{} is \"{}\", which is not {}", column, value.substr(0, longest_quote), wanted),
              std::move(fix));
}

Trace read_trace(std::string path, std::string_view utf8) {
  Trace trace{.path = std::move(path)};
  Tally tally(trace.path);
  const auto refuse = [&](Error error, int line) {
    trace.findings.emplace_back(to_finding(std::move(error))).place = Place{trace.path, line, 1};
  };
  const auto lines = split(utf8, utf8.contains('\n') ? '\n' : '\r');
  // A title may look like a comment or a record of the other format, so a header is sought first.
  auto first = std::ranges::find_if(lines, is_sacct_header);
  const bool is_sacct = first != lines.end();
  if (!is_sacct) first = std::ranges::find_if(lines, is_swf_line);
  if (first == lines.end()) {
    refuse(unknown_format(utf8), 1);
    return trace;
  }
  trace.format = is_sacct ? "sacct" : "swf";
  const auto reader = is_sacct ? sacct_reader(trace, tally) : swf_reader(trace, tally);
  for (auto line = lines.begin(); line != lines.end() && trace.findings.size() < most_errors; ++line) {
    const int number = static_cast<int>(line - lines.begin()) + 1;
    if (line->find_first_not_of(" \t\r|") == std::string_view::npos) continue;
    if (line < first) {
      tally.add(title, number);
    } else if (const auto read = reader->read(trim(*line), number); !read) {
      refuse(read.error(), number);
      if (trace.rows == 0) break;  // without its header, no row can be read
    }
  }
  if (!trace.findings.empty()) return trace;
  trace.findings = tally.findings();
  if (trace.jobs.empty())
    refuse({"bad_trace", trace.rows == 0 ? "the trace has no job that ran" : "every row of the trace is left out",
            trace.rows == 0 ? "export a longer period, with sacct --allusers --starttime" : "see the notes for why"},
           static_cast<int>(first - lines.begin()) + 1);
  std::ranges::sort(trace.jobs, {}, [](const Job& job) { return std::pair(job.submitted, job.line); });
  return trace;
}

}  // namespace neap::replay
