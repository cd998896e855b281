#pragma once

#include <memory>

#include "provider/node_environment.h"

namespace neap::provider::aws {

Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot);

}  // namespace neap::provider::aws
