#pragma once

#include "protocol/store_documents.h"
#include "provider/aws/site.h"
#include "provider/instances.h"

namespace neap::provider::aws {

// Launches through instant fleets, from the templates of the spec in the store.
class Ec2Instances final : public Instances {
 public:
  explicit Ec2Instances(Site site) : site_(std::move(site)) {}

  Result<std::vector<Instance>> list(std::span<const InstanceId> known) override;
  Result<LaunchOutcome> launch(const LaunchRequest& request) override;
  Result<> terminate(std::span<const InstanceId> ids) override;
  Result<std::string> console_output(const InstanceId& id) override;

 private:
  Result<LaunchOutcome> launch_fleet(const LaunchRequest& request);
  // The members that name the version of the group's template that has this user data.
  Result<Parameters> template_version(const Group& group, const BootData& boot);

  Site site_;
  std::optional<Desired> desired_;
  std::map<std::string, Parameters> versions_;
  std::map<InstanceId, Deadline> missing_;
};

// Without their reservations.
Result<std::vector<Xml>> describe_instances(const Site& site, const Site::Filters& filters);
InstanceState state_of(const Xml& instance);
Result<> terminate_instances(const Site& site, const std::vector<std::string>& ids);
Result<Xml> describe_template(const Site& site, const std::string& name);

// Pure: a CreateFleet request, and what its reply means.
Parameters fleet_request(const Desired& desired, const Group& group, const LaunchRequest& request,
                         const Parameters& version);
LaunchOutcome fleet_outcome(const Xml& reply, int count);

}  // namespace neap::provider::aws
