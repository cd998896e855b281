#pragma once

// What the pcluster and gcluster commands share.

#include "cli/arguments.h"

namespace neap::cli {

// Their scripts cannot pass neap's own flags, so NEAP_PROVIDER, NEAP_MAP and NEAP_ALLOW_UNSUPPORTED stand in.
// `cloud` is the tool's own.
Result<Arguments> arguments_from_environment(ProviderKind cloud);

}  // namespace neap::cli
