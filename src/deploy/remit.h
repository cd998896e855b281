#pragma once

#include <set>

#include "deploy/health.h"

namespace neap::deploy {

// The nodes that one `up` answers for. An update is no worse for a shortage in a queue that it does not touch.
class Remit {
 public:
  Remit(const std::optional<Health>& before, const Spec& next);

  // All that it waits for is up, or has a cause not to be.
  bool has_an_outcome(const Status& status) const;
  // Errors that are about other nodes alone become warnings.
  std::vector<Finding> judge(std::vector<Finding> findings) const;

 private:
  std::set<std::string> others_;
  std::set<NodeName> awaited_;
  bool heeds_all_ = false;
};

}  // namespace neap::deploy
