#pragma once

// The work of the image verbs, as values. Nothing here prints or asks.

#include "cli/arguments.h"
#include "deploy/image_work.h"

namespace neap::cli {

struct ImageInfo {
  ImageName name;
  provider::Location location;
  deploy::ImageState state = deploy::ImageState::failed;
  std::string id;         // as a cluster's file names it; empty until there is an image
  std::string full_name;  // at the provider
  std::string builder;    // its id, while there is one
  // Absent if someone has deleted its store.
  std::optional<ImageRecord> record;
  std::optional<BuilderReport> report;
  std::vector<Finding> findings;  // why it failed, first
};

// An image's file, with all that it names looked up and fetched. Nothing has been changed.
struct PreparedImage {
  std::vector<Finding> findings;
  // Both are absent if any finding is an error. Without --allow-unsupported, an unsupported setting is one.
  std::unique_ptr<provider::Images> images;
  std::optional<deploy::ImageOrder> order;
};

Result<ImageName> to_image_name(const std::string& text);

// It reads file, name, provider, region, project, maps and allow_unsupported. `text` is what that file holds.
Result<PreparedImage> prepare_image(const Arguments& arguments, const std::string& text);
// Likewise for a check of `arguments.image` against the cluster in `arguments.file`.
Result<PreparedImage> prepare_image_check(const Arguments& arguments);

// Returns once the builder is launched, or has failed to. The error "image_exists" if the name is taken by another
// recipe; the same recipe is left to stand.
Result<ImageInfo> start_image_build(PreparedImage& prepared, const deploy::ImageProgress& progress = {});
Result<ImageInfo> await_image(provider::Images& images, const ImageName& name,
                              const deploy::ImageProgress& progress = {});

// `provider::open_images` gives what these take, and the official images. They also take each build as far as it can
// go now: a builder that has stopped becomes its image, and what is spent is deleted. The error "no_image" if nothing
// has that name.
Result<ImageInfo> describe_image(provider::Images& images, const ImageName& name);
// With the checks that are under way, or were not cleared away.
Result<std::vector<ImageInfo>> list_images(provider::Images& images);
// Each line of neap's own starts with a time.
Result<std::string> image_log(provider::Images& images, const ImageName& name);
// Gives what it has deleted. Without `force`, the error "image_in_use" if anything would miss the image.
Result<std::vector<provider::ImagePart>> delete_image(provider::Images& images, const ImageName& name, bool force,
                                                      const deploy::ImageProgress& progress = {});

// Where the flags, or else NEAP_HOME, say that an image is.
Result<provider::Location> location_of_image(const Arguments& arguments, const ImageName& name);
// The one that the flags name, or else this machine and wherever NEAP_HOME remembers a build.
Result<std::vector<provider::Location>> locations_of_images(const Arguments& arguments);

}  // namespace neap::cli
