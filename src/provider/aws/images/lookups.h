#pragma once

// What an image's file only names.

#include "provider/aws/site.h"
#include "provider/images.h"

namespace neap::provider::aws {

Result<ImageRecipe> resolve_recipe(const Site& site, ImageRecipe recipe);
// The YAML document of an Image Builder component.
Result<std::string> fetch_component(const Site& site, const std::string& arn);

}  // namespace neap::provider::aws
