#pragma once

#include "base/error.h"

namespace neap::provider::aws {

// Of Secrets Manager, or a parameter of Systems Manager. One that is named without an ARN is in `own_region`.
Result<std::string> read_secret(const std::string& name, const std::string& own_region);

}  // namespace neap::provider::aws
