#pragma once

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// Adds to the spec's mounts what AWS makes them from, and says where home directories are.
void add_aws_storage(const Setting& file, Spec& spec, Report& report);

}  // namespace neap::formats::parallelcluster
