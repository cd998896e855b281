#pragma once

#include "base/error.h"

namespace neap::agent {

// Runs on every node: boots it, then keeps its names. Returns only if it cannot start.
Result<> run_agent();

}  // namespace neap::agent
