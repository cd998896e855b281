#pragma once

#include "provider/aws/site.h"
#include "provider/leftovers.h"

namespace neap::provider::aws {

class RegionLeftovers final : public Leftovers {
 public:
  explicit RegionLeftovers(Site site) : site_(std::move(site)) {}

  Result<std::vector<Remains>> find_all() override;
  Result<Remains> find(const std::string& deployment) override;
  Result<> remove(std::span<const Found> found) override;

 private:
  Site site_;
  bool is_network_ = false;  // what `find` has last given
};

}  // namespace neap::provider::aws
