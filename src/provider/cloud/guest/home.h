#pragma once

// /home, which the head keeps on its volume and serves by NFS.

#include <span>

#include "protocol/node_messages.h"

namespace neap::provider {

std::string render_exports(std::span<const std::string_view> networks);

// On the head. The keys that the image's own /home admits for `user` go on working.
Result<> bind_home(const std::string& user, const InstanceId& instance);
// `networks` are CIDR blocks.
Result<> export_home(std::span<const std::string_view> networks);

// On the other nodes. `barriers` are what may keep them from the head: "firewall rules".
Result<> mount_home(const Address& head, Duration patience, std::string_view barriers);

}  // namespace neap::provider
