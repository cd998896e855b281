#pragma once

#include "agent/boot.h"

namespace neap::agent {

// Starts a slurmctld of its own with `scheduling`, on another port and with an empty state, and ends it again.
Result<> try_configuration(const Boot& boot, const Scheduling& scheduling);

// The files of the plugins that only slurmd loads, from what `scontrol show config` prints. Each is a list of places
// in which it may be.
std::map<std::string, std::vector<Path>> slurmd_plugins_in(std::string_view shown);

}  // namespace neap::agent
