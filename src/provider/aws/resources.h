#pragma once

#include "provider/aws/site.h"
#include "provider/resources.h"

namespace neap::provider::aws {

class AwsResources final : public Resources {
 public:
  explicit AwsResources(Site site) : site_(std::move(site)) {}

  Result<Spec> resolve(Spec spec, const std::optional<Spec>& before) override;
  std::vector<Endpoint> endpoints(const Spec& spec) const override;
  std::vector<Resource> graph(const Desired& desired) const override;
  Result<std::vector<Found>> find() override;
  // `resolve` has looked at all that the file names.
  Result<> preflight(const Desired& /*desired*/) override { return {}; }
  Result<std::vector<Finding>> inspect(const Inspection& inspection) override;
  Result<Found> create(const Resource& resource, const Desired& desired, const Inventory& made) override;
  Result<Found> update(const Resource& resource, const Found& found, const Desired& desired,
                       const Inventory& made) override;
  Result<> remove(const Found& found) override;

 private:
  Site site_;
};

}  // namespace neap::provider::aws
