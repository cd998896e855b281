#pragma once

#include "formats/reading.h"
#include "formats/toolkit/fields.h"

namespace neap::formats::toolkit {

// The controller's database and GPU checks, into a spec that has its partitions.
void read_services(const Fields& controller, Reading& reading);

}  // namespace neap::formats::toolkit
