#pragma once

#include <string_view>

namespace neap::provider::aws::client {

struct Partition {
  std::string_view name;
  std::string_view region_prefix;
  std::string_view dns_suffix;
  std::string_view iam_host;  // before the suffix
  std::string_view iam_region;
  std::string_view dns_host;  // Route 53's
  std::string_view dns_region;
  bool always_fips = false;  // its usual endpoints comply, and only S3 has others
};

// A region that it has never heard of is a new commercial one.
const Partition& partition_of(std::string_view region);

}  // namespace neap::provider::aws::client
