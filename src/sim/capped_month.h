#pragma once

#include "sim/histories.h"

namespace neap::sim {

// Far more work than the caps pay for, through a calendar month and into the next, under faults and restarts of the
// controller. What instances cost is summed from the model of the cloud alone. No launch may pass a cap, no running job
// may be ended, the caps must be used, and work must go on in the new month. It starts `days` before the month's end.
Ending history_of_a_capped_month(std::uint64_t seed, int days, PlantedBug bug = PlantedBug::none,
                                 const Trace& trace = {});

}  // namespace neap::sim
