#pragma once

// AMIs, made of a builder that has stopped.

#include "provider/aws/site.h"
#include "provider/images.h"

namespace neap::provider::aws {

std::unique_ptr<Images> open_images(Site site);
Result<std::unique_ptr<BuilderMachine>> open_builder_machine(const BootData& boot);

}  // namespace neap::provider::aws
