#pragma once

// The script that cloud-init runs at an instance's first boot: it fetches neap and starts the agent.

#include "protocol/node_messages.h"

namespace neap::provider::aws {

// Takes the program from the store, with the instance's role. `s3_endpoint` is Api::public_endpoint's.
std::string head_user_data(const BootData& boot, std::string_view bucket, std::string_view region,
                           std::string_view s3_endpoint);
// Takes the program from the controller.
std::string node_user_data(const BootData& boot);

}  // namespace neap::provider::aws
