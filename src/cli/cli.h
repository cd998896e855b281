#pragma once

#include <string>
#include <vector>

namespace neap::cli {

// The whole program, in any of its roles. Gives the exit status.
int run(const std::vector<std::string>& argv);

}  // namespace neap::cli
