#pragma once

#include "provider/gcp/toolkit_remains.h"

namespace neap::provider::gcp {

class ProjectLeftovers final : public Leftovers {
 public:
  explicit ProjectLeftovers(Site site) : site_(std::move(site)) {}

  Result<std::vector<Remains>> find_all() override;
  Result<Remains> find(const std::string& deployment) override;
  Result<> remove(std::span<const Found> found) override;

 private:
  Result<Project> look();

  Site site_;
  Survey survey_;
  std::set<std::string> doomed_;
};

}  // namespace neap::provider::gcp
