#pragma once

// The default user's home on each node's own disk, for a file that wants it out of /home.

#include "agent/boot.h"

namespace neap::agent {

// Before /home is covered. The head keeps its own on the state volume, so the user's key outlives it.
Result<> move_home_to_local(Boot& boot);
// Once /home is in place: lets the user go from the head to this node.
Result<> pass_on_user_key(Boot& boot, const Account& user);

}  // namespace neap::agent
