#pragma once

#include "cli/pcluster/request.h"
#include "provider/instances.h"

namespace neap::cli::pcluster {

// As a cluster's headNode has it. `spec` tells the type where the provider does not.
Document instance_document(const provider::Instance& instance, const Spec& spec);

}  // namespace neap::cli::pcluster
