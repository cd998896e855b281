#include "replay/trace.h"

#include <gmock/gmock.h>

namespace neap::replay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string header = "JobID|Submit|Start|End|Elapsed|Timelimit|NNodes|NCPUS|AllocTRES|Partition|User|JobName\n";
const std::string first_row =
    "7|2026-03-02T09:00:00|2026-03-02T09:00:30|2026-03-03T10:00:30|1-01:00:00|2-00:00:00|2|8|"
    "cpu=8,gres/gpu=2,mem=16G,node=2|batch|ada|fold\n";
const std::string second_row =
    "8_1|2026-03-02T09:01:00|2026-03-02T09:01:00|2026-03-02T09:02:00|00:01:00|UNLIMITED|1|1||batch|bob|a|b\n";
const std::string swf_record = "1 60 5 100 4 -1 -1 4 200 2048 1 3 1 -1 1 -1 -1 -1\n";

std::vector<Job> jobs_in(const std::string& text) {
  Trace trace = read_trace("t", text);
  EXPECT_FALSE(has_errors(trace.findings)) << trace.findings[0].message;
  for (Job& job : trace.jobs) job.line = 0;
  return trace.jobs;
}

std::vector<std::string> codes_in(const std::string& text) {
  std::vector<std::string> codes;
  for (const Finding& finding : read_trace("t", text).findings) codes.push_back(finding.code);
  return codes;
}

std::string replaced(std::string text, std::string_view what, std::string_view with) {
  for (auto at = text.find(what); at != std::string::npos; at = text.find(what, at + with.size()))
    text.replace(at, what.size(), with);
  return text;
}

TEST(Trace, ReadsSacct) {
  const Time nine = Time(std::chrono::sys_days(std::chrono::year(2026) / 3 / 2)) + 9h;
  EXPECT_THAT(jobs_in(header + second_row + first_row),
              ElementsAre(Job{0, "7", "fold", "ada", "batch", nine, 25h, 48h, 30s, {2, 8, 2, 16384}},
                          Job{0, "8_1", "a|b", "bob", "batch", nine + 1min, 1min, std::nullopt, 0s, {1, 1}}));
}

TEST(Trace, ReadsOtherColumnsOfSacct) {
  EXPECT_THAT(jobs_in("ReqMem|JobIDRaw|Submit|Eligible|ElapsedRaw|TimelimitRaw|AllocCPUS|\n"
                      "500Mc|9|1800000000|1800000060|90|5|2K|\n"),
              ElementsAre(Job{.id = "9",
                              .submitted = Time(1800000060s),
                              .length = 90s,
                              .limit = 5min,
                              .demand = {.cpus = 2048, .memory_mib = 1'024'000}}));
}

TEST(Trace, ReadsTheStandardWorkloadFormat) {
  EXPECT_THAT(jobs_in("; UnixStartTime: 1000\n" + swf_record),
              ElementsAre(Job{0, "1", "", "3", "", Time(1060s), 100s, 200s, 5s, {.cpus = 4, .memory_mib = 8}}));
}

TEST(Trace, LineEndsTitlesAndBlankLinesChangeNoJob) {
  const std::string traces[] = {header + first_row + second_row, swf_record + swf_record};
  for (const std::string& clean : traces) {
    EXPECT_THAT(codes_in(clean), IsEmpty());
    for (const char* end : {"\r\n", "\r", "\n\n", " \n"})
      EXPECT_EQ(jobs_in(replaced(clean, "\n", end)), jobs_in(clean));
    EXPECT_EQ(jobs_in("Jobs of March 2026\n\n" + clean), jobs_in(clean));
    EXPECT_THAT(codes_in("Jobs of March 2026\n\n" + clean), ElementsAre("title_line"));
  }
}

TEST(Trace, RowsThatAreNoJobsAreLeftOutAndCounted) {
  const struct {
    std::string clean, row, code;
  } cases[] = {
      {header + first_row, "9|2026-03-02T09:00:00|None|2026-03-02T09:05:00|00:00:00|10:00|1|1||batch|ada|x\n",
       "never_started"},
      {header + first_row, "9|2026-03-02T09:00:00|Unknown|Unknown|00:00:00|10:00|1|1||batch|ada|x\n", "never_started"},
      {header + first_row, replaced(first_row, "7|", "7.batch|"), "job_step"},
      {header + first_row, header + first_row, "repeated_row"},
      {swf_record, "2 60 -1 -1 -1 -1 -1 4 200 -1 5 3 1 -1 1 -1 -1 -1\n", "never_started"},
      {swf_record, "2 60 0 50 4 -1 -1 4 200 -1 2 3 1 -1 1 -1 -1 -1\n", "partial_run"},
      {swf_record, "2 60 0 50 -1 -1 -1 -1 200 -1 1 3 1 -1 1 -1 -1 -1\n", "unknown_size"},
  };
  for (const auto& [clean, row, code] : cases) {
    EXPECT_EQ(jobs_in(clean + row), jobs_in(clean)) << row;
    EXPECT_THAT(codes_in(clean + row), ElementsAre(code)) << row;
  }
}

TEST(Trace, AnErrorNamesTheLineAndTheCause) {
  const struct {
    std::string text;
    int line;
    std::string cause;
  } cases[] = {
      {"", 1, "empty"},
      {"\x1f\x8b\x08", 1, "compressed"},
      {first_row, 1, "--noheader"},
      {replaced(header + first_row, "|", ";"), 1, "separated by |"},
      {"JobID|JobName|Partition|Account|AllocCPUS|State|ExitCode\n", 1, "lacks Submit and Elapsed"},
      {header, 1, "no job that ran"},
      {header + replaced(first_row, "7|", "7.0|"), 1, "every row"},
      {header + replaced(first_row, "2026-03-02T09:00:00", "03/02/2026 09:00"), 2, "Submit is \"03/02/2026 09:00\""},
      {header + replaced(first_row, "03-02T09:00:00", "02-30T09:00:00"), 2, "not a time"},
      {header + replaced(first_row, "1-01:00:00", "1.04"), 2, "Elapsed is \"1.04\""},
      {header + replaced(first_row, "|2|8|", "|2|1.024|"), 2, "NCPUS is \"1.024\""},
      {header + first_row + "Total: 1\n", 3, "1 field, and the header 12"},
      {swf_record + "2 60 5 100\n", 2, "4 fields"},
      {swf_record + replaced(swf_record, " 100 ", " 1,5 "), 2, "field 4 is \"1,5\""},
      {replaced(swf_record, " 100 ", " 99999999999 "), 1, "not a run time"},
  };
  for (const auto& [text, line, cause] : cases) {
    const Trace trace = read_trace("t", text);
    ASSERT_TRUE(has_errors(trace.findings)) << text;
    EXPECT_THAT(trace.findings.back().message, HasSubstr(cause));
    EXPECT_EQ(trace.findings.back().place->line, line) << text;
  }
}

}  // namespace
}  // namespace neap::replay
