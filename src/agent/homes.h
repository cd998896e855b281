#pragma once

// What a user's home starts with. It is all done as the user, who owns all that its paths lead to.

#include <span>

#include "base/process.h"

namespace neap::agent {

// Copies /etc/skel into a new one.
Result<> make_home(const Account& user, mode_t mode);
// The key with which the user goes from node to node.
Result<> make_cluster_key(const Account& user);
// In place of those that the last call admitted. The user's own stay.
Result<> admit_listed_keys(const Account& user, std::span<const std::string> keys);

}  // namespace neap::agent
