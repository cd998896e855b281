#pragma once

#include "provider/gcp/site.h"

namespace neap::provider::gcp {

// Fills in what only Google knows: images, existing networks, templates and reservations, and machines' shapes.
Result<Spec> resolve_spec(const Site& site, Spec spec, const std::optional<Spec>& before);

// Pure. `machine_type` is Compute's description of it.
Shape shape_from(const Value& machine_type);
// Pure. The machine becomes what the user's template describes.
void adopt_template(const Value& properties, Machine& machine);

}  // namespace neap::provider::gcp
