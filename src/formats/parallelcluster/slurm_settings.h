#pragma once

// CustomSlurmSettings at its three levels.

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// One line of slurm.conf for each item. A line that defines nodes or a partition starts with that key.
std::vector<SlurmSettings> read_global_settings(const Setting& slurm_settings, Report& report);
// Takes out what needs cgroups or the file's database. A local cluster has neither, and Slurm would not start.
void leave_out_unrehearsed(const Setting& slurm_settings, std::vector<SlurmSettings>& lines, Report& report);
SlurmSettings read_queue_settings(const Setting& queue, Report& report);
SlurmSettings read_resource_settings(const Setting& resource, Report& report);

}  // namespace neap::formats::parallelcluster
