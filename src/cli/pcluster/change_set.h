#pragma once

#include "formats/yaml/node.h"

namespace neap::cli::pcluster {

struct Difference {
  std::string parameter;  // "Scheduling.SlurmQueues[q].ComputeResources[c].MaxCount"
  std::string current;    // "-" where there is none
  std::string requested;
  bool operator==(const Difference&) const = default;
};

// Items of a list are matched by their names, where they have them. Pure.
std::vector<Difference> differences_between(const formats::yaml::Node& current, const formats::yaml::Node& requested);

}  // namespace neap::cli::pcluster
