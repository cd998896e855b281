#include "deploy/image_moves.h"

#include <algorithm>

namespace neap::deploy {
namespace {

using provider::ImagePart;
using provider::PartRole;
using provider::PartState;

// From the record's first write to the launch: an upload, and IAM's delays.
constexpr Duration longest_start = 15min;
// For a boot, and for a builder's last words.
constexpr Duration builders_grace = 10min;
// Whoever asked for a check has that long to read its result.
constexpr Duration life_of_a_result = 10min;

// Those of the first role that is left. A builder that is ending holds the rest up.
ImageMove removal_of(std::vector<ImagePart> doomed) {
  if (doomed.empty()) return {};
  const PartRole first = std::ranges::min(doomed, {}, &ImagePart::role).role;
  std::erase_if(doomed, [&](const ImagePart& part) { return part.role != first; });
  std::erase_if(doomed, [](const ImagePart& part) { return part.state == PartState::ending; });
  return {.act = doomed.empty() ? ImageAct::wait : ImageAct::remove, .parts = std::move(doomed)};
}

bool is_spent(const ImagePart& part, const ImageSight& sight) {
  if (part.role == PartRole::store) return false;
  const bool is_result = part.role >= PartRole::image;
  // Someone has deleted the store. That is no reason to lose an image.
  if (!sight.record) return !is_result;
  const ImageRecord& record = *sight.record;
  if (part.token != record.token) return !is_result;
  if (record.deleting) return !is_result;
  if (!record.ended) return false;
  if (is_result) return record.failure.has_value();
  // Only one that has said why it failed is known to power off.
  return !record.recipe.keeps_failed_builder || !sight.report || sight.report->errors.empty();
}

ImageMove failing(std::string code, std::string cause, std::string fix) {
  return {.act = ImageAct::conclude, .failure = Error{std::move(code), std::move(cause), std::move(fix)}};
}

ImageMove move_of_image(const ImagePart& image) {
  if (image.state == PartState::still) return {.act = ImageAct::conclude, .parts = {image}};
  if (image.state == PartState::busy) return {.act = ImageAct::wait};
  return failing("image_failed",
                 fmt::format("the provider could not make the {} {}: {}", image.kind, image.id, image.fault),
                 "mend that, and build it again");
}

ImageMove move_without_builder(const ImageSight& sight) {
  const ImageRecord& record = *sight.record;
  if (!record.launched) {
    if (sight.now < record.started + longest_start) return {.act = ImageAct::launch};
    return failing("interrupted", "neap was interrupted before it had launched the builder", "run it again");
  }
  if (!sight.report && sight.now < *record.launched + sight.lag) return {.act = ImageAct::wait};
  return failing(
      "builder_lost",
      fmt::format("the builder is gone{}", sight.report ? ", at " + sight.report->step : ", and never reported"),
      "see who or what ended it, such as a quota or a key that it may not use; then run it again");
}

ImageMove move_of_build(const ImageSight& sight) {
  const ImageRecord& record = *sight.record;
  const auto& report = sight.report;
  if (const ImagePart* image = sight.part(PartRole::image)) return move_of_image(*image);
  if (report && !report->errors.empty()) return {.act = ImageAct::conclude, .failure = report->errors.front()};
  const bool is_done = report && report->done;
  if (is_done && record.is_check()) return {.act = ImageAct::conclude};
  const ImagePart* builder = sight.part(PartRole::builder);
  if (builder == nullptr || builder->state == PartState::ending) return move_without_builder(sight);
  if (builder->state == PartState::still && is_done) return {.act = ImageAct::capture, .parts = {*builder}};
  const std::string where = report ? "at " + report->step : "before it had reported anything";
  if (builder->state == PartState::still) {
    return failing("builder_stopped", "the builder powered off " + where,
                   report ? "see its log; a script must not power it off"
                          : "use a parent with systemd and curl that runs user data, and give the builder a way to the "
                            "cloud's object store");
  }
  if (sight.now < record.launched.value_or(record.started) + record.recipe.timeout + builders_grace)
    return {.act = ImageAct::wait};
  return failing(
      "build_timeout",
      fmt::format("the builder hung {}, past the timeout of {}", where, format_duration(record.recipe.timeout)),
      "if that was a reboot, the image's kernel may not boot; else see its log");
}

}  // namespace

const ImagePart* ImageSight::part(PartRole role) const {
  const auto found = std::ranges::find_if(parts, [&](const ImagePart& each) {
    return each.role == role && (!record || role == PartRole::store || each.token == record->token);
  });
  return found == parts.end() ? nullptr : &*found;
}

ImageMove next_move(const ImageSight& sight) {
  const auto& record = sight.record;
  if (record && record->is_check() && record->ended && sight.now > *record->ended + life_of_a_result)
    return next_removal(sight);
  std::vector<ImagePart> spent;
  std::ranges::copy_if(sight.parts, std::back_inserter(spent),
                       [&](const ImagePart& part) { return is_spent(part, sight); });
  ImageMove removal = removal_of(std::move(spent));
  return removal.act == ImageAct::remove || !record || record->ended || record->deleting ? removal
                                                                                         : move_of_build(sight);
}

ImageMove next_removal(const ImageSight& sight) { return removal_of(sight.parts); }

ImageState state_of(const ImageSight& sight) {
  const auto& record = sight.record;
  const ImagePart* image = sight.part(PartRole::image);
  if (record && record->deleting) return ImageState::deleting;
  if (record && !record->ended) return record->is_check() ? ImageState::checking : ImageState::building;
  if (record && record->failure) return ImageState::failed;
  if (record && record->is_check()) return ImageState::checked;
  return image != nullptr && image->state == PartState::still ? ImageState::available : ImageState::failed;
}

std::string_view name_of(ImageState state) {
  switch (state) {
    case ImageState::building: return "building";
    case ImageState::checking: return "checking";
    case ImageState::available: return "available";
    case ImageState::checked: return "checked";
    case ImageState::failed: return "failed";
    case ImageState::deleting: return "deleting";
  }
  std::unreachable();
}

Error failure_of(const ImageSight& sight) {
  if (sight.record && sight.record->failure) return *sight.record->failure;
  const std::string fix = fmt::format("build it again, or run neap image delete {}", sight.name);
  if (sight.record) return {"image_lost", "the image was built, but something other than neap has deleted it", fix};
  return {"interrupted", "neap was interrupted while it began or deleted this image", fix};
}

}  // namespace neap::deploy
