#pragma once

// A trace replayed on a cluster as its file is, and on each variant of a sweep.

#include "replay/sweep.h"
#include "replay/timeline.h"
#include "replay/trace.h"
#include "spec/prices.h"

namespace neap::replay {

struct Waits {
  Duration mean{};
  Duration median{};
  Duration p95{};
  Duration longest{};
  bool operator==(const Waits&) const = default;
};

// Of a cluster or one queue. Nodes count for the queue that defines them.
struct Figures {
  int jobs = 0;  // that ran
  std::optional<Waits> waits;
  Levels hours;
  int launches = 0;
  Estimate cost;
  Estimate idle_cost;  // while nodes booted or ran no job

  // Of the node-hours, from 0 to 1. None without any.
  std::optional<double> idle_share() const;
};

struct JobOutcome {
  std::size_t job = 0;  // in the trace
  std::size_t queue = 0;
  int nodes = 0;
  Duration wait{};
  Estimate cost;  // of its share of its nodes' CPUs, while it ran
};

struct Report {
  std::string value;  // of the swept setting
  Figures all;
  std::vector<std::pair<std::string, Figures>> queues;
  int left_out = 0;  // jobs of the trace that did not run
  int peak_nodes = 0;
  Timeline timeline;
  std::vector<JobOutcome> jobs;  // in the trace's order; none for a variant
  std::vector<Finding> findings;
};

struct Study {
  std::string file;
  Trace trace;
  Duration boot_time{};
  std::optional<Waits> recorded_waits;  // of the jobs that ran in `as_written`, on the trace's own cluster
  Report as_written;
  std::string setting;
  std::vector<Report> sweep;
  std::vector<Finding> findings;  // with the trace's
};

// By the nearest rank. None of no waits.
std::optional<Waits> waits_of(std::vector<Duration> waits);

Report report_on(const Trace& trace, const Scenario& scenario, const Prices& prices);
Study study_of(std::string file, Trace trace, const Scenario& scenario, const Sweep& sweep, const Prices& prices);

}  // namespace neap::replay
