#pragma once

#include <set>

#include "formats/toolkit/fields.h"
#include "spec/spec.h"

namespace neap::formats::toolkit {

// Collects the network_storage records that reach the nodes.
class Mounts {
 public:
  Mounts(bool is_on_gcp, Report& report) : is_on_gcp_(is_on_gcp), report_(report) {}

  // Each record of the list `input`, for the group of that name, or for every node if that is empty. Add those first.
  void add(const Fields& owner, std::string_view input, const std::string& group);
  // A directory before those inside it.
  std::vector<Mount> all() const;

 private:
  bool is_on_gcp_;
  Report& report_;
  std::map<std::string, std::vector<Mount>> by_path_;
  std::set<std::string> names_;
};

}  // namespace neap::formats::toolkit
