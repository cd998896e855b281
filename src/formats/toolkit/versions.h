#pragma once

#include "formats/toolkit/blueprint.h"

namespace neap::formats::toolkit {

// An error for each Slurm module that uses one of the other version, or is used by one. True if there is any.
bool report_mixed_versions(const Blueprint& blueprint, Report& report);

}  // namespace neap::formats::toolkit
