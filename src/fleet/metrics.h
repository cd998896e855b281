#pragma once

#include "protocol/store_documents.h"

namespace neap::fleet {

struct Counters {
  std::map<std::string, std::int64_t> events;  // by code, counting each of an event's nodes
  std::int64_t passes = 0;
  double pass_seconds = 0;  // of all of them
  Time last_pass;
};

// In Prometheus's text format.
std::string render_metrics(const Status& status, const Counters& counters);

}  // namespace neap::fleet
