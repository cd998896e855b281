#pragma once

#include "formats/parallelcluster/setting.h"
#include "formats/reading.h"

namespace neap::formats::parallelcluster {

// Fills in the spec and the places of a Reading, and reports the values that cannot go into a spec.
// It runs on an invalid file too, for those reports; the spec is then of no use.
Reading translate(const Setting& file, Report& report);

// For a local cluster: a type for each compute resource that leaves it to its reservation.
void use_stand_in_types(const Setting& file, Spec& spec, Report& report);
// The section Neap, into the spec of `reading`.
void read_own_settings(const Setting& neap, Reading& reading, const Report& report);

}  // namespace neap::formats::parallelcluster
