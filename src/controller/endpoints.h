#pragma once

#include "controller/roster.h"

namespace neap::controller {

// For agents, over TLS.
net::Handler node_endpoint(Roster& roster);
// For Slurm's hooks, over a socket that only root and the Slurm user can reach.
net::Handler hook_endpoint(Roster& roster);
// For Prometheus, over plain HTTP. `render` runs on the server's thread.
net::Handler metrics_endpoint(std::function<std::string()> render);

}  // namespace neap::controller
