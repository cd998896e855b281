#pragma once

#include "base/error.h"
#include "spec/spec.h"

namespace neap {

Result<ClusterName> to_cluster_name(const std::string& text);

}  // namespace neap
