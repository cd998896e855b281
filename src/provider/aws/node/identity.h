#pragma once

// What the metadata service says of this instance.

#include "provider/aws/client/metadata.h"
#include "provider/node_environment.h"

namespace neap::provider::aws {

struct InstanceIdentity {
  NodeIdentity node;
  std::string account;
  std::string region;
};

Result<InstanceIdentity> parse_identity(std::string_view document);
Result<InstanceIdentity> read_identity(Metadata& metadata);
// The CIDR blocks of its VPC, one to a line.
Result<std::string> read_vpc_networks(Metadata& metadata);

}  // namespace neap::provider::aws
