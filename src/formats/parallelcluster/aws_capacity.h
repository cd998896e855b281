#pragma once

#include "formats/parallelcluster/setting.h"
#include "formats/report.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// Placement groups, EFA, threads and reservations, into machines that have their other AWS settings.
void add_aws_capacity(const Setting& file, Spec& spec, Report& report);

}  // namespace neap::formats::parallelcluster
