#include "deploy/image_moves.h"

#include <gmock/gmock.h>

namespace neap::deploy {
namespace {

using provider::ImagePart;
using provider::PartRole;
using provider::PartState;

const Time build_began{1h};

ImagePart part_of_build(PartRole role, PartState state = PartState::still, std::string token = "now") {
  return {.role = role, .token = std::move(token), .state = state};
}

ImageSight launched_build(std::vector<ImagePart> parts, std::optional<BuilderReport> report = {}, Duration age = 5min) {
  return {.parts = std::move(parts),
          .record = ImageRecord{.token = "now", .started = build_began, .launched = build_began},
          .report = std::move(report),
          .now = build_began + age,
          .lag = 1min};
}

TEST(ImageMoves, TakeABuildToItsEnd) {
  const ImagePart running = part_of_build(PartRole::builder, PartState::busy);
  const ImagePart stopped = part_of_build(PartRole::builder);
  const BuilderReport done{.done = true};
  const struct {
    const char* name;
    ImageSight sight;
    ImageAct act;
    std::string failure;
  } cases[] = {{"not listed yet", launched_build({}, {}, 10s), ImageAct::wait},
               {"never listed", launched_build({}), ImageAct::conclude, "builder_lost"},
               {"at work", launched_build({running}), ImageAct::wait},
               {"hung", launched_build({running}, {}, 4h), ImageAct::conclude, "build_timeout"},
               {"done, but still writing", launched_build({running}, done), ImageAct::wait},
               {"done", launched_build({stopped}, done), ImageAct::capture},
               {"done long ago", launched_build({stopped}, done, 100h), ImageAct::capture},
               {"stopped halfway", launched_build({stopped}, BuilderReport{}), ImageAct::conclude, "builder_stopped"},
               {"refused", launched_build({stopped}, BuilderReport{.errors = {{"lost"}}}), ImageAct::conclude, "lost"},
               {"being copied", launched_build({stopped, part_of_build(PartRole::image, PartState::busy)}, done),
                ImageAct::wait},
               {"copied", launched_build({stopped, part_of_build(PartRole::image)}, done), ImageAct::conclude},
               {"copy failed", launched_build({stopped, part_of_build(PartRole::image, PartState::broken)}, done),
                ImageAct::conclude, "image_failed"},
               {"an earlier attempt's", launched_build({part_of_build(PartRole::builder, PartState::busy, "before")}),
                ImageAct::remove}};
  for (const auto& [name, sight, act, failure] : cases) {
    const ImageMove move = next_move(sight);
    EXPECT_EQ(move.act, act) << name;
    EXPECT_EQ(move.failure.value_or(Error{}).code, failure) << name;
  }
}

TEST(ImageMoves, ALostStoreCostsTheBuilderButNotTheImage) {
  const ImagePart builder = part_of_build(PartRole::builder, PartState::busy);
  const ImagePart image = part_of_build(PartRole::image);
  EXPECT_EQ(next_move({.parts = {builder, image}}), (ImageMove{.act = ImageAct::remove, .parts = {builder}}));
  EXPECT_EQ(next_move({.parts = {image}}).act, ImageAct::rest);
  EXPECT_EQ(state_of({.parts = {image}}), ImageState::available);
}

TEST(ImageMoves, KeepOnlyAFailedBuilderThatPowersOff) {
  ImageSight sight = launched_build({part_of_build(PartRole::builder, PartState::busy)});
  sight.record->recipe.keeps_failed_builder = true;
  sight.record->ended = sight.now;
  sight.record->failure = Error{"build_timeout"};
  EXPECT_EQ(next_move(sight).act, ImageAct::remove);
  sight.report = BuilderReport{.errors = {{"step_failed"}}};
  EXPECT_EQ(next_move(sight).act, ImageAct::rest);
}

}  // namespace
}  // namespace neap::deploy
