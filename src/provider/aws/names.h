#pragma once

// Names that the operator and the nodes must derive alike.

#include "base/digest.h"
#include "spec/spec.h"

namespace neap::provider::aws {

inline constexpr std::string_view bucket_prefix = "neap-";

inline std::string bucket_name(std::string_view account, std::string_view region, const ClusterName& cluster) {
  return fmt::format("{}{}", bucket_prefix,
                     sha256_hex(fmt::format("{}/{}/{}", account, region, cluster)).substr(0, 32));
}

// Where the head's state volume is attached.
inline constexpr std::string_view volume_device = "/dev/sdn";

}  // namespace neap::provider::aws
