#pragma once

// Carries out `up` and `down`.

#include "deploy/steps.h"
#include "provider/provider.h"

namespace neap::deploy {

// Told of each step as it begins, from any thread.
using Announce = std::function<void(Action, const provider::ResourceKey&)>;

// A cluster as the operator wants it.
struct Order {
  Spec spec;
  std::map<std::string, std::string> scripts;  // their contents, by digest
};

struct Proposal {
  Desired desired;
  std::vector<provider::Found> found;
  std::vector<Step> steps;
};

// Changes nothing.
Result<Proposal> propose(provider::Cluster& cluster, Spec spec);

// Takes the lease, looks again, and does what is still to do. The nodes go on booting afterwards.
Result<> converge(provider::Cluster& cluster, const Order& order, const Proposal& proposal, const Announce& announce);

struct Receipt {
  std::vector<provider::Found> deleted;
  std::vector<provider::Found> kept;
  std::vector<provider::Found> remaining;  // according to a fresh listing
  std::optional<Error> failure;
};

Result<Receipt> tear_down(provider::Cluster& cluster, bool delete_data, const Announce& announce);

}  // namespace neap::deploy
