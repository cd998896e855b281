#pragma once

// Changes a cluster that is serving. Each stage is a whole Desired in the store, so a run that ends anywhere leaves a
// working cluster, and the next goes on from what it finds.

#include "deploy/deployer.h"

namespace neap::deploy {

// Proves the new spec, has the cluster take it, and removes what only the old one needed. If the cluster cannot take
// it, it is given the old one again. Gives what the store holds in the end.
Result<Desired> update(const Work& work, const Desired& before, const Desired& next, const Status& status);

// For `stop` and `start`.
Result<Desired> amend(provider::Cluster& cluster, const std::function<void(Desired&)>& change);

// Until the controller's status is about `desired` and is `enough`, or the head has a cause not to get there.
Result<Status> await_status(provider::Cluster& cluster, const Desired& desired,
                            const std::function<bool(const Status&)>& enough, const Progress& progress);

}  // namespace neap::deploy
