#pragma once

// The stages of `up`, without its questions and its output.

#include "cli/cluster_file.h"
#include "cli/forecast.h"
#include "cli/online.h"
#include "cli/outcome.h"

namespace neap::cli {

struct Prepared {
  deploy::Order order;
  provider::Cluster cluster;
  deploy::Proposal proposal;
  PlanView plan;
  Forecast forecast;
};

// Changes nothing.
Result<Prepared> prepare(const Arguments& arguments, deploy::Order order, OnlineCheck* online = nullptr);
// The nodes go on booting afterwards.
Result<Desired> carry_out(Prepared& prepared, const deploy::Progress& progress);
// Its findings are errors only where this run has fallen short.
Result<Status> await_outcome(Prepared& prepared, const Desired& desired, const deploy::Progress& progress);

// The whole verb, for a file that has been read.
Result<Outcome> up_with(const Arguments& arguments, ClusterFile file);

}  // namespace neap::cli
