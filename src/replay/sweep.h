#pragma once

// One setting, and the values at which a trace is replayed.

#include "base/error.h"
#include "spec/spec.h"

namespace neap::replay {

// What a replay is run with.
struct Scenario {
  Spec spec;             // with its shapes
  Duration boot_time{};  // from a launch until slurmd has registered
  Duration stop_time{};  // from a termination until the node's name is free again
};

struct Variant {
  std::string value;  // as it was typed
  Scenario scenario;
};

struct Sweep {
  std::string setting;
  std::vector<Variant> variants;
};

inline constexpr std::string_view usual_sweep = "ScaledownIdletime=0,1,2,5,10,20,60";

// "90s", "2.5m", "1h"; without a unit, minutes. At most a year.
std::optional<Duration> parse_span(std::string_view text);

// "MaxCount=8,16", or for part of the cluster "batch/small.MaxCount=8,16". Fails with the code "usage".
Result<Sweep> parse_sweep(std::string_view text, const Scenario& base);

}  // namespace neap::replay
