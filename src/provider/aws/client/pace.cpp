#include "provider/aws/client/pace.h"

#include <algorithm>

namespace neap::provider::aws::client {

Allowance ec2_allowance(std::string_view action, const Parameters& parameters) {
  const std::string name(action);
  if (action == "RunInstances" || action == "StartInstances") return {name, 5, 500ms};
  if (action == "CreateVpcEndpoint" || action == "DeleteVpcEndpoints") return {name, 4, 3334ms};
  if (action == "DescribeInstanceTopology") return {name, 1, 1s};
  if (action == "CreateTags") return {name, 100, 100ms};
  if (!action.starts_with("Describe") && !action.starts_with("Get")) return {name, 50, 200ms};
  const bool is_narrowed = parameters.contains("Filter.1.Name") || parameters.contains("MaxResults");
  return is_narrowed ? Allowance{name, 100, 50ms} : Allowance{name + " unfiltered", 50, 100ms};
}

Duration Pace::reserve(const Allowance& allowance, Moment moment) {
  const std::lock_guard lock(mutex_);
  Moment& full_at = full_at_.try_emplace(allowance.name, moment).first->second;
  full_at = std::max(full_at, moment) + allowance.interval;
  return std::max(0ms, std::chrono::ceil<Duration>(full_at - moment) - allowance.burst * allowance.interval);
}

}  // namespace neap::provider::aws::client
