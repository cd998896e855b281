#pragma once

#include "base/error.h"
#include "spec/spec.h"

namespace neap::provider::aws {

// Pure. Refuses storage that AWS could not make at all, which `up` would else learn with half a cluster made. Limits
// that AWS raises now and then, such as the most IOPS, are left to `check`'s warnings and to AWS.
Result<> check_makeable(const Mount& mount);

}  // namespace neap::provider::aws
