#pragma once

// Which resources nothing needs any more. Pure.

#include "provider/leftovers.h"

namespace neap::provider::aws {

// A resource that ParallelCluster made.
struct Trace {
  std::string cluster;
  Found found;
  std::vector<std::string> holders;  // the instances or interfaces that use it
  bool is_head = false;
};

struct Living {
  std::map<std::string, std::string> stacks;  // CloudFormation's, with their states
  std::string settings;                       // of those stacks and of neap's clusters, as one text
};

// The cluster of "/aws/parallelcluster/<cluster>-<12 digits>". Empty for any other name.
std::string cluster_of_log_group(std::string_view name);

// Takes the storage that one of the living uses out of `found`, with what it depends on. Gives its ids.
std::vector<std::string> take_borrowed(std::vector<Found>& found, const Living& living);

// The error "live" names what shows that the cluster still exists.
Result<std::vector<Found>> abandoned_by(const std::string& cluster, std::span<const Trace> traces,
                                        const Living& living);

}  // namespace neap::provider::aws
