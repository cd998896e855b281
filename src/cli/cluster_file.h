#pragma once

#include "cli/arguments.h"
#include "deploy/deployer.h"

namespace neap::cli {

// A file, with all that it refers to looked up.
struct ClusterFile {
  std::string format;
  std::vector<Finding> findings;
  std::optional<deploy::Order> order;   // absent if any finding is an error; the cluster has no name yet
  std::map<std::string, Place> places;  // where it first has an instance type or a cloud's id
};

Result<ClusterFile> load_cluster_file(const Arguments& arguments);
// The same for a file that need not exist yet.
ClusterFile interpret(const Arguments& arguments, std::string_view content);

}  // namespace neap::cli
