#pragma once

// Deletes resources, for `up` and for `down`.

#include "deploy/lease.h"
#include "deploy/steps.h"
#include "provider/provider.h"

namespace neap::deploy {

// How the operator is kept informed.
struct Progress {
  std::function<void(Action, const provider::ResourceKey&)> announce;  // each step as it begins, from any thread
  std::function<void(std::string_view)> say;
  std::function<void(const std::string&)> update;  // what is awaited; the same is given again and again
  // If set, it is called once `up` holds the lease, before the first change. Its failure ends the run.
  std::function<Result<>()> begun;
};

// Stage by stage, and all of one stage at once. Adds to `removed` as it goes.
Result<> remove_all(provider::Cluster& cluster, std::vector<provider::Found> doomed, const Lease* lease,
                    const Progress& progress, std::vector<provider::Found>& removed);

struct Receipt {
  std::vector<provider::Found> deleted;
  std::vector<provider::Found> kept;
  std::vector<provider::Found> remaining;  // according to a fresh listing
  std::optional<Error> failure;
};

// `forfeited` go although they are marked to be kept.
Result<Receipt> tear_down(provider::Cluster& cluster, bool delete_data, const Progress& progress,
                          const std::set<provider::ResourceKey>& forfeited = {});

}  // namespace neap::deploy
