#pragma once

#include "protocol/store_documents.h"
#include "provider/aws/capacity/reservations.h"
#include "provider/aws/graph.h"
#include "provider/aws/site.h"
#include "provider/aws/status_checks.h"
#include "provider/instances.h"

namespace neap::provider::aws {

// Launches through instant fleets, from the templates of the specs that it follows.
class Ec2Instances final : public Instances {
 public:
  explicit Ec2Instances(Site site) : site_(std::move(site)) {}

  void follow(const Desired& desired) override;
  Result<std::vector<Instance>> list(std::span<const InstanceId> known) override;
  Result<LaunchOutcome> launch(const LaunchRequest& request) override;
  Result<> terminate(std::span<const InstanceId> ids) override;
  Result<std::string> console_output(const InstanceId& id) override;
  std::map<GroupName, Error> closures() override { return blocks_.closures(site_); }
  std::vector<Finding> blind_spots() override;

 private:
  Result<LaunchOutcome> launch_fleet(const LaunchRequest& request);
  // The members that name the version of the group's template that has this user data and the group's tags.
  Result<Parameters> template_version(const SpecGroup& each, BootData boot);

  Site site_;
  std::optional<Desired> desired_;
  std::map<std::string, Parameters> versions_;
  std::map<InstanceId, Deadline> missing_;
  // Until then, EC2 may not know of the templates, profiles and rights that an update has made.
  Deadline settled_{0ms};
  std::map<std::string, int> false_starts_;  // by token
  StatusWatch checks_;
  BlockWatch blocks_;
};

// The cluster's instances that have not begun to end.
Site::Filters live_and_marked(const Site& site);
// Without their reservations.
Result<std::vector<Xml>> describe_instances(const Site& site, const Site::Filters& filters);
InstanceState state_of(const Xml& instance);
Result<> terminate_instances(const Site& site, const std::vector<std::string>& ids);
Result<Xml> describe_template(const Site& site, const std::string& name);

// Pure: a CreateFleet request, and what its reply means.
Parameters fleet_request(const Desired& desired, const Group& group, const LaunchRequest& request,
                         const Parameters& version);
LaunchOutcome fleet_outcome(const Xml& reply, int count);
Instance to_instance(const Xml& item);

}  // namespace neap::provider::aws
