#pragma once

// What a blueprint says of slurm.conf, and what the Toolkit works out for it.

#include "formats/toolkit/fields.h"
#include "formats/toolkit/scripts.h"
#include "spec/spec.h"

namespace neap::formats::toolkit {

struct Accelerator {
  std::string type;  // as Google names it
  int count = 0;
};

Accelerator accelerator_of(const Fields& record);
bool is_multithreaded(const Fields& record);

// Its node_conf, GPUs, threads and memory.
void size_nodeset(const Fields& record, const Shape& shape, Nodeset& nodeset, Report& report);

// `nodesets` are all that it has, its own and those that it borrows.
SlurmSettings partition_settings(const Fields& record, std::span<const Nodeset> nodesets, Report& report);

// From cloud_parameters. Call it once the partitions are there: it settles their timers too.
void add_global_settings(const Fields& controller, Duration login_time, const Workshop& workshop,
                         Scheduling& scheduling);

}  // namespace neap::formats::toolkit
