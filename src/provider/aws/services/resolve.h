#pragma once

#include "provider/aws/site.h"
#include "provider/resources.h"

namespace neap::provider::aws {

// Fills in AwsServices, and refuses a service that the operator cannot use, saying how to turn it off.
// It reads only the settings of those services, and the login pools' subnets.
Result<> resolve_services(const Site& site, Spec& spec);
// Those that the head calls for them.
std::vector<Endpoint> service_endpoints(const Site& site, const Spec& spec);

}  // namespace neap::provider::aws
