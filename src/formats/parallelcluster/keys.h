#pragma once

#include "formats/parallelcluster/key.h"

namespace neap::formats::parallelcluster::keys {

// The whole file, as a section without a name.
extern const Key cluster;

}  // namespace neap::formats::parallelcluster::keys
