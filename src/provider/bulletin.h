#pragma once

#include "protocol/store_documents.h"

namespace neap::provider {

// Keeps the provider's other services, such as DNS and load balancers, in step with the cluster.
class Bulletin {
 public:
  virtual ~Bulletin() = default;

  // Never waits for them. `status` gains what is known of them by now, and a finding for each that fails.
  virtual void post(const Desired& desired, Status& status, const std::map<NodeName, std::string>& new_logs) = 0;
};

}  // namespace neap::provider
