#pragma once

// The first process of a local instance. It does systemd's part: it keeps the agent and the agent's services running.

#include "provider/node_environment.h"

namespace neap::provider::local {

// After SIGTERM, the services have this long to end.
inline constexpr Duration longest_shutdown = 10s;

int run_init();

// For the agent.
Result<> start_service(const Service& service);
Result<> restart_service(const std::string& name);
Result<> stop_service(const std::string& name);
std::optional<Exit> service_exit(const std::string& name);

}  // namespace neap::provider::local
