#pragma once

// Keeps users from the metadata service, and so from the credentials of the node's role.

#include <span>

#include "base/process.h"

namespace neap::provider::aws {

struct MetadataEndpoint {
  std::string address = "169.254.169.254";
  int port = 80;
  bool operator==(const MetadataEndpoint&) const = default;
};

// From a value of AWS_EC2_METADATA_SERVICE_ENDPOINT.
Result<MetadataEndpoint> parse_metadata_endpoint(std::string_view url);

// Each replaces neap's earlier rules in one step, and touches no others.
std::string nft_rules(const MetadataEndpoint& endpoint, std::span<const uid_t> admitted);
std::string iptables_rules(std::span<const uid_t> admitted);

Result<> limit_metadata_to(std::span<const std::string> users);

}  // namespace neap::provider::aws
