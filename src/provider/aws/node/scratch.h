#pragma once

#include "base/files.h"
#include "spec/nodes.h"

namespace neap::provider::aws {

// Puts the instance's own disks, striped, at the machine's scratch directory. Disks or a directory that hold anything
// of the user's are left as they are.
Result<> mount_instance_store(const NodeConfig& config);

}  // namespace neap::provider::aws
