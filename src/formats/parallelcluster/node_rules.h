#pragma once

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

// Each compute resource gets a copy of what its queue and the cluster say, so a small file can describe a huge spec.
bool fits_in_memory(const Setting& file, Report& report);

// Queues, compute resources and login pools must give nodes that Slurm can name and count.
void check_nodes(const Setting& file, Report& report);

}  // namespace neap::formats::parallelcluster
