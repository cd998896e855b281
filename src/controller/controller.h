#pragma once

#include "base/error.h"

namespace neap::controller {

// Runs on the head node. Returns only if it cannot start.
Result<> run_controller();

}  // namespace neap::controller
