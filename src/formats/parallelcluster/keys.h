#pragma once

#include "formats/parallelcluster/key.h"

namespace neap::formats::parallelcluster::keys {

// The whole file, as a section without a name.
extern const Key cluster;
// Likewise an image configuration.
extern const Key image;
// What a Toolkit blueprint may have of it.
// Off AWS, a ParentImage is no AMI.
extern const Key image_of_any_parent;
extern const Key blueprint;

}  // namespace neap::formats::parallelcluster::keys
