#pragma once

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// Neap.SpendCap and Neap.Queues. The spec has its queues already, with their provider's settings.
void read_spending(const Setting& neap, Spec& spec, Report& report);

}  // namespace neap::formats::parallelcluster
