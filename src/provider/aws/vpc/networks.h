#pragma once

#include "provider/networks.h"

namespace neap::provider::aws {

// VPCs in one zone: a public subnet, and perhaps a private one behind a NAT gateway.
Result<std::unique_ptr<Networks>> open_networks(const Location& location);

}  // namespace neap::provider::aws
