#pragma once

// Accounting, users and GPU checks, into the spec of a Reading.

#include "formats/parallelcluster/setting.h"
#include "formats/reading.h"

namespace neap::formats::parallelcluster {

// The keys under Neap, which a blueprint has too.
void read_own_services(const Setting& neap, Reading& reading, Report& report);
// ParallelCluster's own. Call it after the other.
void read_services(const Setting& file, Reading& reading, Report& report);

}  // namespace neap::formats::parallelcluster
