#pragma once

// An image in ParallelCluster's words. Pure.

#include "cli/image.h"
#include "cli/pcluster/request.h"

namespace neap::cli::pcluster {

struct ImageShapes {
  ImageInfo info;
  std::string region;    // as the replies name it
  std::string file_url;  // of the store's copy

  std::string arn() const;
  // What list-images files it under.
  std::string_view category() const;
  Document summary() const;
  Document description() const;
  // The latest first.
  Document stack_events() const;
};

}  // namespace neap::cli::pcluster
