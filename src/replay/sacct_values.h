#pragma once

// How sacct writes times, counts and resources.

#include "replay/trace.h"

namespace neap::replay {

struct Cell {
  std::string_view column;
  std::string_view text;  // empty also if the trace has no such column
};

// Each gives none, or zero, for an empty cell and for sacct's words for "not known" and "no limit".
// The zone is not stated, so it is taken as UTC.
Result<std::optional<Time>> moment_in(const Cell& cell);
// "[D-]HH:MM:SS" or "MM:SS".
Result<std::optional<Duration>> span_in(const Cell& cell);
// A whole number of `unit`.
Result<std::optional<Duration>> raw_span_in(const Cell& cell, Duration unit);
Result<int> count_in(const Cell& cell);
// "cpu=8,gres/gpu=1,mem=16G,node=2".
Result<Demand> resources_in(const Cell& cell);
// "16G" in all; before Slurm 21.08 "4000Mc" for each CPU or "8Gn" for each node.
Result<std::int64_t> memory_in(const Cell& cell, const Demand& demand);

}  // namespace neap::replay
