#pragma once

#include <map>

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// Where the file first names each thing.
using Mentions = std::map<std::string, Place>;

// From the InstanceType or Instances of a head node, login pool or compute resource.
std::vector<std::string> read_instance_types(const Setting& owner, Mentions& mentions, Report& report);

// The URL or path of a script or another file.
std::optional<std::string> read_source(const Setting& setting, Report& report);

Actions read_actions(const Setting& custom_actions, Mentions& mentions, Report& report);

}  // namespace neap::formats::parallelcluster
