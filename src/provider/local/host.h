#pragma once

// A local cluster's host process plays the cloud: it owns the network and starts the instances. It is the first
// process of a PID namespace that holds them all, so they end with it.

#include "provider/local/documents.h"

namespace neap::provider::local {

// These take the cluster's folder.
Result<> start_host(const Path& cluster, const HostConfig& config);
// Instances that are launched afterwards get the new configuration, and running ones the added storage.
Result<> update_host(const Path& cluster, const HostConfig& config);
bool host_is_running(const Path& cluster);
// Needs nothing of the host process, which may hang.
Result<> stop_host(const Path& cluster);

// Any folder can have a host process, which `host_is_running` and `stop_host` then find. Whoever starts it takes the
// lock, and passes it on; the process itself then owns it.
Result<Fd> take_host_lock(const Path& folder);
Result<> own_host_lock(int lock);

// The helper that `start_host` runs in the cluster's folder. It returns once the host process serves.
Result<> become_host();
// The helper that `update_host` runs there.
Result<> supply_host(const HostConfig& config);

}  // namespace neap::provider::local
