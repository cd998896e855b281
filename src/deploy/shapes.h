#pragma once

#include "provider/provider.h"

namespace neap::deploy {

// Gives each machine its architecture, and each nodeset its shape.
Result<> add_shapes(Spec& spec, provider::Catalogue& catalogue);

}  // namespace neap::deploy
