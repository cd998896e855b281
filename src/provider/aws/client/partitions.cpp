#include "provider/aws/client/partitions.h"

#include <algorithm>
#include <array>

namespace neap::provider::aws::client {
namespace {

constexpr auto partitions = std::to_array<Partition>({
    {"aws-cn", "cn-", "amazonaws.com.cn", "iam.cn-north-1", "cn-north-1", "route53", "cn-northwest-1"},
    {"aws-us-gov", "us-gov-", "amazonaws.com", "iam.us-gov", "us-gov-west-1", "route53.us-gov", "us-gov-west-1", true},
    {"aws-eusc", "eusc-", "amazonaws.eu", "iam.eusc-de-east-1", "eusc-de-east-1", "route53", "eusc-de-east-1"},
    {"aws-iso", "us-iso-", "c2s.ic.gov", "iam.us-iso-east-1", "us-iso-east-1", "route53", "us-iso-east-1"},
    {"aws-iso-b", "us-isob-", "sc2s.sgov.gov", "iam.us-isob-east-1", "us-isob-east-1", "route53", "us-isob-east-1"},
    {"aws-iso-e", "eu-isoe-", "cloud.adc-e.uk", "iam.eu-isoe-west-1", "eu-isoe-west-1", "route53", "eu-isoe-west-1"},
    {"aws-iso-f", "us-isof-", "csp.hci.ic.gov", "iam.us-isof-south-1", "us-isof-south-1", "route53", "us-isof-south-1"},
    {"aws", "", "amazonaws.com", "iam", "us-east-1", "route53", "us-east-1"},
});

}  // namespace

const Partition& partition_of(std::string_view region) {
  return *std::ranges::find_if(partitions, [&](const Partition& one) { return region.starts_with(one.region_prefix); });
}

}  // namespace neap::provider::aws::client
