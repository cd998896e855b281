#pragma once

// What to do next about an image. Pure. A builder only powers off when it is done, and has no right to do more; so
// whichever operator looks next makes the image and clears the rest away.

#include "provider/images.h"

namespace neap::deploy {

// The parts are read first, then the record, then the report. So a builder that is seen has its record, and one that is
// seen still has its last report.
struct ImageSight {
  ImageName name;
  std::vector<provider::ImagePart> parts;
  std::optional<ImageRecord> record;
  std::optional<BuilderReport> report;  // only the record's own
  Time now;
  Duration lag{};

  // The record's own; or any, if there is no record.
  const provider::ImagePart* part(provider::PartRole role) const;
};

enum class ImageAct {
  rest,
  wait,
  launch,    // only for whoever has the scripts
  capture,   // the builder in `parts`
  conclude,  // with `failure`, or by publishing any image in `parts`
  remove,    // `parts`
};

struct ImageMove {
  ImageAct act = ImageAct::rest;
  std::vector<provider::ImagePart> parts;
  std::optional<Error> failure;
  bool operator==(const ImageMove&) const = default;
};

ImageMove next_move(const ImageSight& sight);
// Of an image that is being deleted: everything goes, its store last.
ImageMove next_removal(const ImageSight& sight);

enum class ImageState { building, checking, available, checked, failed, deleting };

ImageState state_of(const ImageSight& sight);
std::string_view name_of(ImageState state);
// Of one that has failed.
Error failure_of(const ImageSight& sight);

}  // namespace neap::deploy
