#include "provider/aws/leftovers/leftovers.h"

#include "provider/aws/aws.h"
#include "provider/aws/resources.h"

namespace neap::provider::aws {

Result<std::vector<Remains>> RegionLeftovers::find_all() {
  std::vector<Remains> all;
  for (const auto& name : NEAP_TRY(clusters_in(site_))) {
    Site site = site_;
    site.cluster = name;
    add_if_headless(name, NEAP_TRY(AwsResources(site).find()), all);
  }
  return all;
}

Result<Remains> RegionLeftovers::find(const std::string& deployment) { return Remains{deployment}; }

Result<> RegionLeftovers::remove(std::span<const Found> /*found*/) { return {}; }

}  // namespace neap::provider::aws
