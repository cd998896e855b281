#pragma once

#include "provider/resources.h"

namespace neap::provider {

namespace maker {
inline constexpr auto neap = "neap";
inline constexpr auto init = "neap-init";  // of a network
inline constexpr auto toolkit = "toolkit";
inline constexpr auto parallelcluster = "parallelcluster";
}  // namespace maker

struct Remains {
  std::string deployment;
  std::string maker;
  std::vector<Found> found;
};

// What deployments have left in one account or project.
class Leftovers {
 public:
  virtual ~Leftovers() = default;

  // Of every deployment that is no longer alive, and of each cluster of neap's that has no head node.
  virtual Result<std::vector<Remains>> find_all() = 0;
  // Of any deployment but a cluster of neap's, which `down` deletes. The error "live" if it is still alive.
  virtual Result<Remains> find(const std::string& deployment) = 0;
  // Some of what `find` has just given, all of one stage.
  virtual Result<> remove(std::span<const Found> found) = 0;
};

// Adds a cluster of neap's to `all`, unless it has a head node or nothing at all.
void add_if_headless(const ClusterName& name, std::vector<Found> found, std::vector<Remains>& all);

}  // namespace neap::provider
