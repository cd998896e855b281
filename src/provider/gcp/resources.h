#pragma once

#include "provider/gcp/survey.h"

namespace neap::provider::gcp {

class GoogleResources final : public Resources {
 public:
  explicit GoogleResources(Site site) : site_(std::move(site)) {}

  Result<Spec> resolve(Spec spec, const std::optional<Spec>& before) override;
  std::vector<Endpoint> endpoints(const Spec& spec) const override;
  std::vector<Resource> graph(const Desired& desired) const override;
  Result<std::vector<Found>> find() override;
  Result<> preflight(const Desired& desired) override;
  Result<std::vector<Finding>> inspect(const Inspection& inspection) override;
  Result<> deposit_secrets(const std::map<std::string, std::string>& values) override;
  Result<Found> create(const Resource& resource, const Desired& desired, const Inventory& made) override;
  Result<Found> update(const Resource& resource, const Found& found, const Desired& desired,
                       const Inventory& made) override;
  Result<> remove(const Found& found) override;

 private:
  Site site_;
  std::string password_;          // that the blueprint holds
  std::optional<Survey> survey_;  // of the last `find`
};

}  // namespace neap::provider::gcp
