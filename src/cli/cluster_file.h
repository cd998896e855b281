#pragma once

#include "cli/arguments.h"
#include "deploy/deployer.h"
#include "formats/reading.h"

namespace neap::cli {

// A file, with all that it refers to looked up.
struct ClusterFile {
  std::string format;
  std::vector<Finding> findings;
  std::optional<deploy::Order> order;   // absent if any finding is an error; the cluster has no name yet
  std::map<std::string, Place> places;  // where it first has an instance type or a cloud's id
};

inline constexpr std::size_t largest_file = std::size_t{8} << 20;

// `folder` is the file's own.
Result<formats::Extras> extras_for(const Arguments& arguments, const Path& folder);
Result<ClusterFile> load_cluster_file(const Arguments& arguments);
// The same for a file that need not exist yet.
// If there is a `reader`, the files that a blueprint names come from it.
using FileReader = std::function<Result<std::string>(const std::string& path)>;
ClusterFile interpret(const Arguments& arguments, std::string_view content, const FileReader& reader = {});

}  // namespace neap::cli
