#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/finding.h"
#include "spec/spec.h"

namespace neap::formats {

// What a cluster file says.
struct Reading {
  std::string format;  // "parallelcluster"
  // Absent if any finding is an error. The cluster's name, shapes and scripts' digests are left for the caller.
  std::optional<Spec> spec;
  std::vector<Finding> findings;  // in the order of the file
  // Where the file first names each of these, for findings that only a provider can make.
  std::map<std::string, Place> instance_types;
  std::map<std::string, Place> scripts;
  std::optional<Place> local_image;
};

// Pure: `path` only labels the findings. `provider` overrides the file's own choice.
Reading read_cluster(const std::string& path, std::string_view content, std::optional<ProviderKind> provider);

}  // namespace neap::formats
