#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/finding.h"
#include "spec/spec.h"

namespace neap::formats {

// Such a file has an empty spec.
inline constexpr std::string_view image_format = "parallelcluster-image";

// What a cluster file says.
struct Reading {
  std::string format = "parallelcluster";  // or "toolkit", or image_format
  // Absent if any finding is an error. Shapes and scripts' digests are left for the caller, and so is the
  // cluster's name unless the file has one.
  std::optional<Spec> spec;
  std::vector<Finding> findings;  // in the order of the file
  // Where the file first names each of these, for findings that only a provider can make.
  std::map<std::string, Place> instance_types;
  std::map<std::string, Place> scripts;
  std::map<std::string, Place> cloud_ids;  // of subnets, security groups, images and file systems
  std::optional<Place> local_image;
  std::set<std::pair<std::string, Place>> named_images;  // each key that gives a Machine::local_image
  std::optional<Place> include_file;
  std::map<std::string, Place> secrets;
  std::map<std::string, std::string> secret_values;  // of those that the file itself holds
  std::map<std::string, std::string> generated;      // the content of those scripts that are neither paths nor URLs
};

// What a blueprint needs besides its own text.
struct Extras {
  std::vector<std::string> vars;  // each --vars as it was typed
  std::string deployment_path;    // empty without a deployment file
  std::string deployment;
  bool skip_scripts = false;
  // A path is taken from the blueprint's folder.
  std::function<Result<std::string>(const std::string& path)> read_file = [](const std::string& path) {
    return fail("missing_script", fmt::format("{} is not at hand", path));
  };
  std::function<Shape(std::string_view machine_type)> shape_of = [](std::string_view) { return Shape{}; };
};

// Pure but for what `extras` does: `path` only labels the findings. `provider` overrides the file's own choice.
Reading read_cluster(const std::string& path, std::string_view content, std::optional<ProviderKind> provider,
                     const Extras& extras = {});

}  // namespace neap::formats
