#pragma once

// The agent of a machine that is in no cluster: it builds an image or checks one, reports, and powers off.

#include "protocol/node_messages.h"

namespace neap::agent {

// Returns only if it cannot even begin.
Result<> run_builder(const BootData& boot);

}  // namespace neap::agent
