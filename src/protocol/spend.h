#pragma once

// What a cluster has cost, as its controller estimates it.

#include <vector>

#include "spec/prices.h"

namespace neap {

struct JobSpend {
  std::string job;
  std::string user;
  std::string queue;
  Estimate cost;
  bool operator==(const JobSpend&) const = default;
};

struct Spend {
  Time since;
  Time until;
  Cost rate;       // for an hour of all that runs now
  Cost total;      // with the head, login nodes and shared storage
  Time prices_of;  // unset if they are from a file
  Caps caps;
  // The rest is of the instances of compute nodes alone, as the caps are.
  Estimate node_rate;
  Estimate month;  // the calendar month of `until`, in UTC
  Estimate idle;   // while they ran no job
  std::map<std::string, Estimate> queues;
  std::map<std::string, Estimate> users;
  std::vector<JobSpend> jobs;  // the dearest and those that run, dearest first
  bool operator==(const Spend&) const = default;
};

// Of what compute nodes have cost, from 0 to 1. None if that is nothing, or not wholly known.
std::optional<double> idle_share(const Spend& spend);

}  // namespace neap
