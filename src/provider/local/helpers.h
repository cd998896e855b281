#pragma once

// Namespaces can be made and joined only by a process with one thread, so that work runs in fresh copies of neap.

#include "base/process.h"

namespace neap::provider::local {

Command helper_command(std::vector<std::string> arguments);

// Runs a helper to its end, and returns the error that it printed. `descriptors` become its 3, 4, ...
Result<> call_helper(std::vector<std::string> arguments, const Path& directory = "/",
                     std::vector<int> descriptors = {});

}  // namespace neap::provider::local
