#pragma once

// The Cluster Toolkit's command line, over neap's own verbs.

#include "cli/syntax/syntax.h"

namespace neap::cli::gcluster {

const Syntax& syntax();
// `called` is gcluster or ghpc, and `words` follow it. Gives the exit status.
int run(const std::string& called, std::span<const std::string> words);

}  // namespace neap::cli::gcluster
