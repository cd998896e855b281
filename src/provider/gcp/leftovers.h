#pragma once

#include "provider/gcp/toolkit_remains.h"

namespace neap::provider::gcp {

class ToolkitLeftovers final : public Leftovers {
 public:
  explicit ToolkitLeftovers(Site site) : site_(std::move(site)) {}

  Result<std::vector<Remains>> find_all() override;
  Result<std::vector<Found>> find(const std::string& deployment) override;
  Result<> remove(std::span<const Found> found) override;

 private:
  Result<Project> look();

  Site site_;
  Survey survey_;
  std::set<std::string> doomed_;
};

}  // namespace neap::provider::gcp
