#pragma once

// Recognises what a Cluster Toolkit deployment has left, by its labels and names. Pure.

#include "provider/gcp/survey.h"
#include "provider/leftovers.h"

namespace neap::provider::gcp {

inline constexpr auto metadata_kind = "project-metadata";

struct Project {
  std::vector<Item> items;
  std::vector<std::string> metadata_keys;
};

// The error "live" names what shows that it is still in use.
Result<std::vector<Found>> remains_of(const std::string& deployment, const Project& project);
std::vector<Remains> all_remains(const Project& project);

}  // namespace neap::provider::gcp
