#pragma once

#include "provider/resources.h"

namespace neap::provider {

struct Remains {
  std::string deployment;
  std::string maker;  // "neap" or "toolkit"
  std::vector<Found> found;
};

// What deployments of other tools have left in one account or project.
class Leftovers {
 public:
  virtual ~Leftovers() = default;

  // Of every deployment that is no longer alive.
  virtual Result<std::vector<Remains>> find_all() = 0;
  // The error "live" if it still is.
  virtual Result<std::vector<Found>> find(const std::string& deployment) = 0;
  // Some of what `find` has just given, all of one stage.
  virtual Result<> remove(std::span<const Found> found) = 0;
};

}  // namespace neap::provider
