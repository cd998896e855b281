#pragma once

#include <memory>

#include "provider/node_environment.h"

namespace neap::provider::aws {

Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot);

// Where the volume may appear: on Nitro instances by its id, on Xen by the name that it was attached under.
std::vector<Path> device_names(std::string_view volume_id);

}  // namespace neap::provider::aws
