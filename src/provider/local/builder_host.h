#pragma once

// The process that plays the cloud for one builder: it boots it again when it reboots, and ends with it.

#include "protocol/image_documents.h"

namespace neap::provider::local {

// Below NEAP_HOME, with a folder for each image. Only its owner may enter it.
inline constexpr auto images_folder = "images";
// In an image's folder, each with a token after it. The first becomes the second.
inline constexpr std::string_view disk_prefix = "builder-";
inline constexpr std::string_view layer_prefix = "ami-";

// Takes the image's folder, whose store has the record.
Result<> start_builders_host(const Path& image, const ImageRecord& record);
// The helper that runs there. It returns once the builder boots.
Result<> become_builders_host();

}  // namespace neap::provider::local
