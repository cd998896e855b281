#pragma once

#include "provider/aws/site.h"
#include "provider/images.h"

namespace neap::provider::aws {

// Looks up what the file only names, and refuses what cannot work before anything is made.
Result<Spec> resolve_spec(const Site& site, Spec spec, const std::optional<Spec>& before);

Result<std::map<std::string, Shape>> describe_shapes(const Site& site, const std::set<std::string>& instance_types);

// The newest of each system and architecture.
Result<std::vector<OfficialImage>> list_official_images(const Site& site);

// Pure: of the names of official images, the one with the newest release and then the newest build.
std::size_t newest_image(std::span<const std::string> names);

}  // namespace neap::provider::aws
