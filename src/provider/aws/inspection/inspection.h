#pragma once

// `check --online`: what in an account would stop or limit a cluster.

#include "provider/aws/site.h"
#include "provider/resources.h"

namespace neap::provider::aws {

// It never fails: what cannot be checked is a note.
std::vector<Finding> inspect_account(const Site& site, Spec spec, const std::vector<Endpoint>& endpoints);

}  // namespace neap::provider::aws
