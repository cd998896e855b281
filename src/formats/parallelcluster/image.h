#pragma once

// ParallelCluster's image configurations, which neap checks but does not build.

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

bool is_image_file(const yaml::Node& root);
void check_image_file(const yaml::Node& root, Report& report);

}  // namespace neap::formats::parallelcluster
