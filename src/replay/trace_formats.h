#pragma once

// What the readers of the two formats share.

#include <memory>

#include "replay/tally.h"
#include "replay/trace.h"

namespace neap::replay {

inline constexpr auto sacct_command =
    "sacct --allusers --allocations --parsable2 --starttime DATE "
    "--format JobID,Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,NCPUS,AllocTRES,Partition,User,JobName";

// Far beyond any real job, and small enough that no sum overflows.
inline constexpr std::int64_t largest_count = 100'000'000;
inline constexpr Duration longest_job = std::chrono::years(10);
inline constexpr Duration latest_moment = std::chrono::years(230);

inline constexpr Remark never_started{.code = "never_started",
                                      .noun = "job",
                                      .what = "never started, and left no run time to replay",
                                      .fix = "nothing, unless much work was cancelled while it waited"};

// Takes a trace's lines in order, from its first header or record on.
class RowReader {
 public:
  RowReader(Trace& trace, Tally& tally) : trace_(trace), tally_(tally) {}
  virtual ~RowReader() = default;
  virtual Result<> read(std::string_view line, int number) = 0;

 protected:
  Trace& trace_;
  Tally& tally_;
};

bool is_sacct_header(std::string_view line);
std::unique_ptr<RowReader> sacct_reader(Trace& trace, Tally& tally);
// A record or a comment.
bool is_swf_line(std::string_view line);
std::unique_ptr<RowReader> swf_reader(Trace& trace, Tally& tally);

std::optional<double> parse_number(std::string_view text);
Failure bad_value(std::string_view column, std::string_view value, std::string_view wanted, std::string fix);

}  // namespace neap::replay
