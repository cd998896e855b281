#pragma once

// What the pcluster and gcluster commands share.

#include <span>

#include "cli/arguments.h"

namespace neap::cli {

// Their scripts cannot pass neap's own flags, so variables such as NEAP_PROVIDER stand in. `cloud` is the tool's own.
Result<Arguments> arguments_from_environment(ProviderKind cloud);

struct Rewording {
  std::string_view native;
  std::string_view own;
};

// A fix advises the native verbs and flags. This one names those variables instead, and what `own` has for the rest.
std::string reworded(std::string fix, std::span<const Rewording> own);

}  // namespace neap::cli
