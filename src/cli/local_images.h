#pragma once

#include "formats/reading.h"

namespace neap::cli {

// Gives each machine of a local cluster the image that was built here under the name in its CustomAmi or
// instance_image. Any other name is a cloud's, and is not rehearsed. Likewise for Neap.Local.Image.
Result<> locate_built_images(Spec& spec, formats::Reading& reading);

}  // namespace neap::cli
