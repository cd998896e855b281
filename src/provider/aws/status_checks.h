#pragma once

// EC2's status checks and scheduled events.

#include "provider/aws/site.h"
#include "provider/instances.h"

namespace neap::provider::aws {

// Pure, from an item of DescribeInstanceStatus.
std::optional<Error> ailment_of(const Xml& status, Time now);

class StatusWatch {
 public:
  // Gives each running instance its ailment. It asks EC2 about once in two minutes, however often it is called.
  void examine(const Site& site, std::vector<Instance>& instances);
  const std::optional<Error>& failure() const { return failure_; }

 private:
  Deadline next_look_{0s};
  std::map<InstanceId, Error> ailments_;
  std::optional<Error> failure_;
};

}  // namespace neap::provider::aws
