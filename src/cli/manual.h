#pragma once

// Completion and the man page, of neap and of the commands that it stands in for.

#include <span>

#include "cli/arguments.h"
#include "cli/outcome.h"

namespace neap::cli {

Result<Outcome> completion(const Arguments& arguments);
Result<Outcome> man_page(const Arguments& arguments);
// What the completion scripts ask. `words` begin with neap, pcluster, gcluster or ghpc.
int complete(std::span<const std::string> words);

}  // namespace neap::cli
