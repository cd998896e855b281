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

// The helper that `start_host` runs in the cluster's folder. It returns once the host process serves.
Result<> become_host();
// The helper that `update_host` runs there.
Result<> supply_host(const HostConfig& config);

}  // namespace neap::provider::local
