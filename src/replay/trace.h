#pragma once

// A history of jobs, from `sacct --parsable2` or in the Standard Workload Format.

#include <cstdint>
#include <vector>

#include "base/clock.h"
#include "base/finding.h"

namespace neap::replay {

// Of a whole job. Zero means that the trace does not say.
struct Demand {
  int nodes = 0;
  int cpus = 0;
  int gpus = 0;
  std::int64_t memory_mib = 0;
  bool operator==(const Demand&) const = default;
};

struct Job {
  int line = 0;
  std::string id;
  std::string name;
  std::string user;
  std::string queue;
  Time submitted;  // or when it became eligible, if that was later
  Duration length{};
  std::optional<Duration> limit;
  std::optional<Duration> recorded_wait;
  Demand demand;
  bool operator==(const Job&) const = default;
};

struct Trace {
  std::string path;
  std::string format;     // "sacct" or "swf"
  std::vector<Job> jobs;  // in the order of submission
  bool has_dates = true;  // else its times count from 1970
  int rows = 0;           // those that became no job are counted in a finding
  std::vector<Finding> findings;
};

// Bad input is a finding of severity error.
Trace read_trace(std::string path, std::string_view utf8);

}  // namespace neap::replay
