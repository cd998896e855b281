#pragma once

// AWS ParallelCluster's command line, over neap's own verbs.

#include "cli/syntax/syntax.h"

namespace neap::cli::pcluster {

const Syntax& syntax();
// `words` follow the command's name. Gives the exit status.
int run(std::span<const std::string> words);

}  // namespace neap::cli::pcluster
