#pragma once

#include "formats/toolkit/module_types.h"
#include "formats/toolkit/scripts.h"

namespace neap::formats::toolkit {

// Those that can be known before anything is made. Records have Terraform's field names, so that a blueprint's own
// expressions and records fit them.
Value::Map outputs_of(const ModuleType& type, const Fields& inputs, const Workshop& workshop);

}  // namespace neap::formats::toolkit
