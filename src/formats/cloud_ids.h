#pragma once

#include "formats/yaml/node.h"

namespace neap::formats {

// Adds where the file first has each value that looks like the id of something in EC2, EFS or FSx.
void note_cloud_ids(const yaml::Node& node, const Report& report, std::map<std::string, Place>& places);

}  // namespace neap::formats
