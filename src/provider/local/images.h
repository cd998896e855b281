#pragma once

// A local image is the disk of its builder: a layer over the parent.

#include "provider/images.h"

namespace neap::provider::local {

std::unique_ptr<Images> open_images(const Path& home);
std::unique_ptr<BuilderMachine> open_builder_machine();
Result<std::optional<Path>> find_image(const Path& home, const std::string& reference);

}  // namespace neap::provider::local
