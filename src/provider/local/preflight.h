#pragma once

#include "base/files.h"
#include "spec/spec.h"

namespace neap::provider::local {

// Whether a sandbox can boot it at all.
Result<> check_root(const Path& image);
// That the image, "/" for the host, has the programs that nodes run, and the host those that neap runs.
Result<> check_programs(const Path& image);
// That the host's Slurm, which the nodes will run, knows the keys of the user's own settings.
Result<> check_slurm_keys(const Scheduling& scheduling);

}  // namespace neap::provider::local
