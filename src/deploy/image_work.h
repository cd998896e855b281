#pragma once

// Carries out the moves of image_moves.h.

#include <functional>

#include "deploy/image_moves.h"

namespace neap::deploy {

struct ImageOrder {
  ImageRecord record;  // with its name, version, resolved recipe and digest, and any cluster
  std::string file;    // its text; none for a check
  std::map<std::string, std::string> scripts;
  std::string program;  // the builder's binary
};

// Hears what is being done or waited for.
using ImageProgress = std::function<void(const std::string&)>;

// Changes nothing.
Result<ImageSight> look_at(provider::Images& images, const ImageName& name);
// Makes every move that needs no waiting.
Result<ImageSight> tend(provider::Images& images, const ImageName& name, const ImageProgress& progress = {});
// Returns once the builder is launched. A build of the same recipe, under way or done, is left to stand; a failed one
// is replaced. The error "image_exists" if the name is taken.
Result<ImageSight> start_image(provider::Images& images, ImageOrder order, const ImageProgress& progress = {});
// Until it has ended, and its builder is gone.
Result<ImageSight> follow_image(provider::Images& images, const ImageName& name, const ImageProgress& progress = {});
// Gives what it has removed. It asks nobody whether the image is in use.
Result<std::vector<provider::ImagePart>> remove_image(provider::Images& images, const ImageName& name,
                                                      const ImageProgress& progress = {});

}  // namespace neap::deploy
