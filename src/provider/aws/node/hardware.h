#pragma once

#include "base/files.h"
#include "spec/nodes.h"

namespace neap::provider::aws {

// What EC2 cannot set at launch: threads of a metal instance or of mixed types, and GPUDirect RDMA.
// `is_real` is false in a container, whose kernel is not its own to change.
Result<> set_up_hardware(const NodeConfig& config, bool is_real, const Path& root = "/");

}  // namespace neap::provider::aws
