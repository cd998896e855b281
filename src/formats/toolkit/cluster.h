#pragma once

#include "formats/toolkit/scripts.h"

namespace neap::formats::toolkit {

struct ClusterModules {
  std::string deployment_name;
  bool is_v5 = false;
  Fields controller;
  std::vector<Fields> v5_logins;  // which use their controller, whereas a v6 controller uses its logins
};

// The spec, with what `reading` tells of its scripts and machine types.
void describe_cluster(const ClusterModules& modules, const Workshop& workshop, Reading& reading);

}  // namespace neap::formats::toolkit
