#include "deploy/image_work.h"

#include <algorithm>
#include <thread>

#include "base/digest.h"
#include "base/text.h"

namespace neap::deploy {
namespace {

using provider::ImagePart;
using provider::PartRole;

// As long as the digits of an AMI's id, which a local image's imitates.
constexpr std::size_t token_digits = 17;
constexpr Duration longest_removal = 30min;

// A long wait asks less often.
void pause_since(Time began) { std::this_thread::sleep_for(std::clamp<Duration>((now() - began) / 20, 100ms, 15s)); }

class ImageWork {
 public:
  ImageWork(provider::Images& images, ImageName name, ImageProgress progress)
      : images_(images), store_(images.store(name)), progress_(std::move(progress)), sight_{.name = std::move(name)} {}

  const ImageSight& sight() const { return sight_; }

  Result<> look() {
    ImageSight seen{.name = sight_.name, .now = now(), .lag = images_.lag()};
    seen.parts = NEAP_TRY(images_.find(seen.name));
    version_ = {};
    if (const auto stored = NEAP_TRY(store_->get(store_key::image_record))) {
      seen.record = NEAP_TRY(decode<ImageRecord>(stored->content));
      version_ = stored->version;
      // The user's scripts can write this too, so it may be anything.
      const auto text = NEAP_TRY(store_->get(store_key::builder_report));
      const auto report = decode<BuilderReport>(text ? text->content : "");
      if (report && report->token == seen.record->token) seen.report = *report;
    }
    // Someone else may have made the image since the parts were read.
    if (state_of(seen) == ImageState::failed && seen.record && !seen.record->failure) {
      std::ranges::copy_if(NEAP_TRY(images_.find(seen.name)), std::back_inserter(seen.parts),
                           [](const ImagePart& part) { return part.role == PartRole::image; });
    }
    sight_ = std::move(seen);
    return {};
  }

  // Gives the first move that is not its to make. One that a lagging listing asks for again counts as a wait.
  Result<ImageAct> advance(ImageMove (*decide)(const ImageSight&) = next_move) {
    while (true) {
      NEAP_TRY(look());
      const ImageMove move = decide(sight_);
      if (move.act == ImageAct::rest || move.act == ImageAct::wait || move.act == ImageAct::launch) return move.act;
      if (move.act != ImageAct::conclude && std::ranges::count(made_, move) > 0) return ImageAct::wait;
      NEAP_TRY(make(move));
      made_.push_back(move);
    }
  }

  Result<> start(ImageOrder order) {
    ImageRecord& wanted = order.record;
    wanted.program = sha256_hex(order.program);
    if (!NEAP_TRY(stands_for(wanted))) {
      wanted.token = random_hex(token_digits);
      wanted.started = now();
      say("making the image's store");
      NEAP_TRY(images_.make_store(wanted));
      if (!NEAP_TRY(write(wanted))) return taken("another neap has just begun to build it");
      NEAP_TRY(store_->remove(store_key::builder_log));
    }
    if (NEAP_TRY(advance()) != ImageAct::launch) return {};
    ImageRecord record = *sight_.record;
    say("launching the builder");
    const auto launched = launch(record, order);
    (launched ? record.launched : record.ended) = now();
    if (!launched) record.failure = launched.error();
    // It is lost only to someone who has ended or deleted the build, and then the next moves remove this builder.
    NEAP_TRY(write(record));
    NEAP_TRY(advance());
    return {};
  }

  Result<> follow() {
    const Time began = now();
    for (; NEAP_TRY(advance()) != ImageAct::rest; pause_since(began)) {
      const bool has_ended = !sight_.record || sight_.record->ended || sight_.record->deleting;
      if (has_ended && sight_.record && sight_.now > sight_.record->ended.value_or(sight_.now) + longest_removal)
        return stuck();
      say(has_ended                                 ? "waiting for the builder to end"
          : sight_.part(PartRole::image) != nullptr ? "waiting for the image"
          : sight_.report                           ? "the builder is at " + sight_.report->step
                                                    : "waiting for the builder to boot");
    }
    return {};
  }

  Result<std::vector<ImagePart>> remove() {
    NEAP_TRY(look());
    while (sight_.record && !sight_.record->deleting) {
      ImageRecord record = *sight_.record;
      record.deleting = true;
      NEAP_TRY(write(record));
      NEAP_TRY(look());
    }
    NEAP_TRY(await_unlisted_builder());
    NEAP_TRY(clear(next_removal));
    std::vector<ImagePart> removed;
    for (const ImageMove& move : made_) removed.insert(removed.end(), move.parts.begin(), move.parts.end());
    return removed;
  }

 private:
  void say(const std::string& what) const {
    if (progress_) progress_(what);
  }

  Failure taken(std::string_view why) const {
    return fail("image_exists", fmt::format("the name {} is taken: {}", sight_.name, why),
                fmt::format("choose another with --name, or run neap image delete {} first", sight_.name));
  }

  Failure stuck() const {
    return fail("timeout", fmt::format("the {} {} does not go away", sight_.parts.at(0).kind, sight_.parts[0].id),
                fmt::format("run neap image delete {} later", sight_.name));
  }

  // False if someone else has written it since the last look.
  Result<bool> write(const ImageRecord& record) {
    return NEAP_TRY(store_->put_if(store_key::image_record, encode(record), version_)).has_value();
  }

  Result<> clear(ImageMove (*decide)(const ImageSight&)) {
    for (const Time began = now(); NEAP_TRY(advance(decide)) != ImageAct::rest; pause_since(began)) {
      if (now() > began + longest_removal) return stuck();
    }
    return {};
  }

  // A launch that was cut short, or has only just returned, may have made one that no listing shows yet.
  Result<> await_unlisted_builder() {
    if (!sight_.record || sight_.record->ended || sight_.report) return {};
    const Time listed_by = sight_.record->launched ? *sight_.record->launched + sight_.lag : now() + sight_.lag / 20;
    for (const Time began = now(); sight_.part(PartRole::builder) == nullptr && sight_.now < listed_by;) {
      pause_since(began);
      NEAP_TRY(look());
    }
    return {};
  }

  // Whether what has that name is the same build. If not, only its store is left.
  Result<bool> stands_for(const ImageRecord& wanted) {
    const bool is_unlaunched = NEAP_TRY(advance()) == ImageAct::launch;
    const ImageState state = state_of(sight_);
    const auto& record = sight_.record;
    const bool is_same = record && record->digest == wanted.digest;
    if (is_unlaunched && is_same && record->program == wanted.program) return true;
    if (!is_unlaunched && state != ImageState::failed && state != ImageState::deleting) {
      if (is_same) return true;
      return taken(fmt::format("an image of another recipe is {}", name_of(state)));
    }
    NEAP_TRY(clear([](const ImageSight& sight) {
      ImageSight rest = sight;
      std::erase_if(rest.parts, [](const ImagePart& part) { return part.role == PartRole::store; });
      // Whoever has begun anew meanwhile keeps theirs.
      const bool is_live = sight.record && sight.record->launched && state_of(sight) != ImageState::failed &&
                           state_of(sight) != ImageState::deleting;
      return is_live ? ImageMove{} : next_removal(rest);
    }));
    if (sight_.parts.size() > 1) return taken("another neap has just begun to build it");
    return false;
  }

  Result<> launch(const ImageRecord& record, const ImageOrder& order) {
    if (!order.file.empty()) NEAP_TRY(store_->put(store_key::image_file, order.file));
    for (const auto& [digest, script] : order.scripts) NEAP_TRY(store_->put(store_key::script(digest), script));
    NEAP_TRY(store_->put(store_key::program(record.program), order.program));
    return images_.launch(record);
  }

  Result<> make(const ImageMove& move) {
    if (move.act == ImageAct::conclude) return conclude(move);
    for (const ImagePart& part : move.parts) {
      const bool captures = move.act == ImageAct::capture;
      say(captures ? "making the image" : fmt::format("deleting the {} {}", part.kind, part.id));
      NEAP_TRY(captures ? images_.capture(*sight_.record, part) : images_.remove(sight_.name, part));
    }
    return {};
  }

  // A builder that could not report may have said why on its console.
  Error with_console(Error failure) {
    const ImagePart* builder = sight_.part(PartRole::builder);
    if (builder == nullptr || (sight_.report && !sight_.report->errors.empty())) return failure;
    const std::string console = images_.console_output(*builder).value_or("");
    if (const auto said = failure_on_console(console)) {
      failure.cause += ": " + said->cause;
    } else if (!trim(console).empty()) {
      failure.cause += fmt::format("; its console ends with: {}", last_lines(trim(console), 5));
    }
    return failure;
  }

  Result<> conclude(const ImageMove& move) {
    ImageRecord record = *sight_.record;
    for (const ImagePart& image : move.parts) NEAP_TRY(images_.publish(record, image));
    if (move.failure) record.failure = with_console(*move.failure);
    record.ended = now();
    NEAP_TRY(store_->remove(store_key::program(record.program)));
    NEAP_TRY(write(record));
    return {};
  }

  provider::Images& images_;
  std::unique_ptr<provider::ObjectStore> store_;
  ImageProgress progress_;
  ImageSight sight_;
  provider::ObjectVersion version_;  // of the record in `sight_`
  std::vector<ImageMove> made_;
};

}  // namespace

Result<ImageSight> look_at(provider::Images& images, const ImageName& name) {
  ImageWork work(images, name, {});
  NEAP_TRY(work.look());
  return work.sight();
}

Result<ImageSight> tend(provider::Images& images, const ImageName& name, const ImageProgress& progress) {
  ImageWork work(images, name, progress);
  NEAP_TRY(work.advance());
  return work.sight();
}

Result<ImageSight> start_image(provider::Images& images, ImageOrder order, const ImageProgress& progress) {
  ImageWork work(images, order.record.name, progress);
  NEAP_TRY(work.start(std::move(order)));
  return work.sight();
}

Result<ImageSight> follow_image(provider::Images& images, const ImageName& name, const ImageProgress& progress) {
  ImageWork work(images, name, progress);
  NEAP_TRY(work.follow());
  return work.sight();
}

Result<std::vector<ImagePart>> remove_image(provider::Images& images, const ImageName& name,
                                            const ImageProgress& progress) {
  return ImageWork(images, name, progress).remove();
}

}  // namespace neap::deploy
