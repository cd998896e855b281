#pragma once

#include <future>

#include "provider/gcp/launch.h"

namespace neap::provider::gcp {

class GoogleInstances final : public Instances {
 public:
  // No call waits longer than `patience` for Google to finish something.
  GoogleInstances(Site site, Duration patience) : site_(std::move(site)), patience_(patience) {}

  void follow(const Desired& desired) override;
  Result<std::vector<Instance>> list(std::span<const InstanceId> known) override;
  Result<LaunchOutcome> launch(const LaunchRequest& request) override;
  Result<> terminate(std::span<const InstanceId> ids) override;
  Result<std::string> console_output(const InstanceId& id) override;

 private:
  Result<Batch> batch_for(const LaunchRequest& request);
  Result<Value::List> list_machines();
  Result<> add_unlisted(const std::set<InstanceId>& unlisted, std::vector<Instance>& instances);
  void explain_ends(std::vector<Instance>& instances);
  void relabel(const Value::List& machines);

  Site site_;
  Duration patience_;
  std::optional<Desired> desired_;
  std::map<std::string, std::future<Result<LaunchOutcome>>> launches_;  // by token
  std::map<InstanceId, Deadline> deleting_;  // after that, a VM that is still there needs deleting again
  std::set<InstanceId> gone_;
  std::map<InstanceId, bool> was_preempted_;
  Deadline settled_{0ms};  // until then, Google may not know of the rights that `up` has granted
};

}  // namespace neap::provider::gcp
