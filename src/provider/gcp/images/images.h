#pragma once

// Images, made of the disk of a builder that has stopped.

#include "provider/gcp/site.h"
#include "provider/images.h"

namespace neap::provider::gcp {

std::unique_ptr<Images> open_images(Site site);
Result<std::unique_ptr<BuilderMachine>> open_builder_machine(const BootData& boot);

}  // namespace neap::provider::gcp
