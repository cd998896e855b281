#pragma once

#include "provider/aws/storage/holdings.h"

namespace neap::provider::aws {

// Pure. Refuses a file that storage which the cluster has made, in this life or an earlier one, cannot follow.
Result<> check_holdings(const Spec& spec, const std::optional<Spec>& before, std::span<const Holding> holdings);

// Fills in where existing storage is, and where new storage goes. The spec has its VPC and zone by then.
Result<> resolve_storage(const Site& site, Spec& spec, const std::optional<Spec>& before);

}  // namespace neap::provider::aws
