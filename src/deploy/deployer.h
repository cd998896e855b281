#pragma once

// Carries out `up`.

#include "deploy/health.h"
#include "deploy/lease.h"
#include "deploy/removal.h"

namespace neap::deploy {

// A cluster as the operator wants it.
struct Order {
  Spec spec;
  std::map<std::string, std::string> scripts;  // their contents, by digest
  bool skips_canaries = false;
  std::map<std::string, std::string> secrets;  // the values that the operator has, by name
  Prices prices;                               // at first those of the user's price file
};

struct Proposal {
  Desired desired;
  std::vector<provider::Found> found;
  std::vector<Step> steps;
  std::optional<Health> before;  // of a cluster that exists
};

// Changes nothing. Refuses what cannot be done in place.
Result<Proposal> propose(provider::Cluster& cluster, Spec spec);

// Takes the lease, looks again, and does what is still to do. The nodes go on booting afterwards. Gives what the store
// then holds.
Result<Desired> converge(provider::Cluster& cluster, const Order& order, const Proposal& proposal,
                         const Progress& progress);

struct Work {
  provider::Cluster& cluster;
  const Order& order;
  const Desired& goal;
  const Lease& lease;
  const Progress& progress;
};

// Which resources are brought in line.
enum class Scope { nothing, additions, everything };

// Makes the resources and the store agree with `stage`.
Result<> apply(const Work& work, const Desired& stage, Scope scope);

}  // namespace neap::deploy
