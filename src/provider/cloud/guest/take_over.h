#pragma once

#include <map>

#include "base/error.h"
#include "spec/nodes.h"

namespace neap::provider {

// Stops what the image does by itself and would get in neap's way.
Result<> take_over_image(const NodeConfig& config);

// Restarts the image's own sshd with only these keys. Sessions go on.
Result<> take_over_host_keys(const std::map<std::string, std::string>& files);
// Without passwords, the image's own setting for them holds.
Result<> take_over_logins(bool takes_passwords);

}  // namespace neap::provider
