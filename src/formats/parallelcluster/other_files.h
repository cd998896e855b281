#pragma once

// Files that are easily taken for a Slurm cluster's get one error that says what they are, not one for each key.
// Both functions return true if they reported it.

#include "formats/yaml/node.h"

namespace neap::formats::parallelcluster {

bool refuse_version_2(std::string_view bytes, Report& report);
bool refuse_other_yaml(const yaml::Node& root, Report& report);

}  // namespace neap::formats::parallelcluster
