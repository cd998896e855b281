#pragma once

// The agent's life after the boot: it keeps the node equal to its configuration, and follows its orders.

#include "agent/boot.h"
#include "agent/link.h"

namespace neap::agent {

// Returns only if it cannot go on.
Result<> keep_up(Boot& boot, Link& link);

// What a restarted agent needs to go on where it was. It is gone after a reboot.
struct Remembered {
  AgentState state;
  std::optional<Assignment> assignment;
};
void remember(const AgentState& state, const Assignment& assignment);
Result<std::optional<Remembered>> recall();

}  // namespace neap::agent
