#pragma once

#include "controller/roster.h"

namespace neap::controller {

// For agents, over TLS.
net::Handler node_endpoint(Roster& roster);
// For Slurm's hooks, over a socket that only root and the Slurm user can reach.
net::Handler hook_endpoint(Roster& roster);

}  // namespace neap::controller
