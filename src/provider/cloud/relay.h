#pragma once

#include <string>

#include "base/error.h"

namespace neap::provider {

// For ssh's ProxyCommand: joins standard input and output to the sshd at `address` until that hangs up. False if none
// answers. Trying a way must also be using it, as sshd bars clients that connect and leave.
bool relay_to_sshd(const std::string& address);

// Tells why a helper process failed, and gives its exit status.
int conclude(const Result<>& outcome);

}  // namespace neap::provider
