#pragma once

#include "provider/aws/node/identity.h"

namespace neap::provider::aws {

// From the cluster's bucket if it travels there, else from its s3:// or https:// address.
Result<std::string> download_script(const Script& script, const ClusterName& cluster, const InstanceIdentity& self);

}  // namespace neap::provider::aws
