#pragma once

#include "formats/toolkit/scripts.h"

namespace neap::formats::toolkit {

struct ClusterModules {
  std::string deployment_name;
  bool is_v5 = false;
  Fields controller;
  std::vector<Fields> v5_logins;  // which use their controller, whereas a v6 controller uses its logins
};

// What the nodes' names start with, unless slurm_cluster_name says.
std::string name_from_deployment(const std::string& deployment);

// The spec, with what `reading` tells of its scripts and machine types.
void describe_cluster(const ClusterModules& modules, const Workshop& workshop, Reading& reading);

}  // namespace neap::formats::toolkit
