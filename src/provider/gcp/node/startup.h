#pragma once

// Startup scripts. Google's images run them at every boot.

#include "protocol/node_messages.h"

namespace neap::provider::gcp {

std::string head_startup_script(const BootData& boot, std::string_view bucket);
// `exports` are below /exports.
std::string nfs_server_script(const std::vector<std::string>& exports);

}  // namespace neap::provider::gcp
