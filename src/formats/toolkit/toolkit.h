#pragma once

#include "formats/reading.h"
#include "formats/yaml/node.h"

namespace neap::formats::toolkit {

// `reading` comes with a spec that holds the provider and the file's Neap settings.
void read_toolkit(const yaml::Node& root, const Extras& extras, Reading& reading, Report& report);

}  // namespace neap::formats::toolkit
