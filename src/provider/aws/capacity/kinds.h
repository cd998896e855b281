#pragma once

#include "provider/aws/kinds.h"

namespace neap::provider::aws {

extern const Kind placement_group_kind;

// EFA's traffic passes only a rule that names the group; the usual one for 0.0.0.0/0 does not count.
Result<> let_efa_out(const Site& site, const std::string& security_group);

}  // namespace neap::provider::aws
