#pragma once

// ParallelCluster's image configurations.

#include "formats/image_file.h"
#include "formats/parallelcluster/setting.h"
#include "formats/reading.h"

namespace neap::formats::parallelcluster {

bool is_image_file(const yaml::Node& root);
// It is of use only if the report has no error.
ImageFile read_image_file(const yaml::Node& root, std::optional<ProviderKind> chosen, Report& report);

// For a local cluster: gives each machine, as its local_image, whatever its CustomAmi says.
void name_local_images(const Setting& cluster_file, Reading& reading, const Report& report);

}  // namespace neap::formats::parallelcluster
