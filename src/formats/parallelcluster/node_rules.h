#pragma once

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

inline constexpr std::int64_t most_nodes = 100'000;

// Queues, compute resources and login pools must give nodes that Slurm can name and count.
void check_nodes(const Setting& file, Report& report);

}  // namespace neap::formats::parallelcluster
