#pragma once

// Whether there is room for a cluster's nodes: in the zones, the subnets and the quotas. Pure.

#include "provider/aws/inspection/facts.h"

namespace neap::provider::aws {

// The code in Service Quotas of the limit on its vCPUs. Empty if neap does not know it.
std::string vcpu_quota_of(std::string_view instance_type, bool spot);

std::vector<Finding> check_offerings(const Spec& spec, const Facts& facts);
std::vector<Finding> check_addresses(const Spec& spec, const Facts& facts);
std::vector<Finding> check_vcpu_quotas(const Spec& spec, const Facts& facts);

}  // namespace neap::provider::aws
