#pragma once

// Whether nodes without a way to the internet reach what they need. Pure.

#include "provider/aws/inspection/facts.h"
#include "provider/resources.h"

namespace neap::provider::aws {

// `endpoints` are those that `plan` lists. Their purposes start with "the head" or "nodes".
std::vector<Finding> check_reach(const Spec& spec, const std::vector<Endpoint>& endpoints, const Facts& facts);

}  // namespace neap::provider::aws
