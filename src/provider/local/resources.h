#pragma once

#include "provider/local/documents.h"
#include "provider/resources.h"

namespace neap::provider::local {

// A cluster's folders, its host process and its instances.
class LocalResources final : public Resources {
 public:
  explicit LocalResources(Path cluster) : cluster_(std::move(cluster)) {}

  Result<Spec> resolve(Spec spec, const std::optional<Spec>& /*before*/) override { return spec; }
  std::vector<Endpoint> endpoints(const Spec& /*spec*/) const override { return {}; }
  std::vector<Resource> graph(const Desired& desired) const override;
  Result<std::vector<Found>> find() override;
  Result<> preflight(const Desired& desired) override;
  Result<> deposit_secrets(const std::map<std::string, std::string>& values) override;
  Result<Found> create(const Resource& resource, const Desired& desired, const Inventory& made) override;
  Result<Found> update(const Resource& resource, const Found& found, const Desired& desired,
                       const Inventory& made) override;
  Result<> remove(const Found& found) override;

 private:
  Result<Found> create_folder(const Resource& resource);
  Result<Found> create_head(const Resource& resource, const System& system);
  Result<> find_running(std::vector<Found>& all) const;
  Result<> remove_folder(const Path& path);

  Path cluster_;
  std::map<std::string, std::string> secrets_;
};

}  // namespace neap::provider::local
