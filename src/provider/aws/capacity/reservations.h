#pragma once

#include "provider/aws/site.h"
#include "spec/nodes.h"

namespace neap::provider::aws {

// None if EC2 does not know it, or no longer does.
Result<std::optional<Xml>> describe_reservation(const Site& site, const std::string& id);

// Pure. Why a Capacity Block can have no instances at `now`, or is about to lose them.
std::optional<Error> closure_of(const std::string& id, const std::optional<Xml>& block, Time now);

// Follows the Capacity Blocks of a cluster. Their dates are known, so it seldom has to ask.
class BlockWatch {
 public:
  void follow(const Spec& spec);
  std::map<GroupName, Error> closures(const Site& site);
  std::optional<Error> failure() const;

 private:
  struct Sighting {
    bool is_known = false;
    std::optional<Xml> block;
    std::optional<Error> failure;  // of the last look
    Time at;
  };

  std::map<GroupName, std::string> blocks_;
  std::map<std::string, Sighting> seen_;
};

}  // namespace neap::provider::aws
