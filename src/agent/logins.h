#pragma once

// The cluster's users, besides the default one. All of it can change on a running node.

#include "agent/boot.h"

namespace neap::agent {

// At boot, and for each new configuration.
Result<> follow_logins(Boot& boot, const Logins& before = {});

// Programs for pam_exec, which names the user in the environment. They give an exit status.
int run_first_login(std::span<const std::string> arguments);
int run_job_gate(std::span<const std::string> arguments);

}  // namespace neap::agent
