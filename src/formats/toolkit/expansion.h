#pragma once

// What the gcluster command needs of a blueprint besides its cluster.

#include <set>

#include "formats/reading.h"

namespace neap::formats::toolkit {

struct GroupOutline {
  std::string name;
  bool is_neaps = false;  // it has a module that neap implements
  int first_line = 0;
  int next_line = 0;  // where the next group begins
};

// It takes only a blueprint's structure and the variables that are asked for, so the rest may have errors.
struct Outline {
  std::string deployment_name;
  std::string project;  // empty if it is not given
  bool is_for_local = false;
  std::vector<GroupOutline> groups;
  std::set<std::string> skipped_validators;
};

Result<Outline> outline_of(const std::string& path, std::string_view content, const Extras& extras);

struct Additions {
  std::map<std::string, std::string> labels;  // unless it has them already
  std::string folder;                         // from which the path of a local image is taken
};

// The blueprint with its variables overridden, and each input that comes from `use` or from a variable written out.
Result<std::string> expand(std::string_view content, const Extras& extras, const Additions& additions = {});

}  // namespace neap::formats::toolkit
