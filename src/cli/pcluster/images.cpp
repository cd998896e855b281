#include "cli/pcluster/images.h"

#include <algorithm>

#include "base/text.h"
#include "cli/cluster_file.h"
#include "cli/pcluster/image_shapes.h"
#include "cli/pcluster/log_replies.h"
#include "cli/pcluster/target.h"
#include "cli/pcluster/validation.h"
#include "formats/image_file.h"
#include "formats/parallelcluster/keys.h"

namespace neap::cli::pcluster {
namespace {

using deploy::ImageState;

ImageShapes shapes_for(const Request& request, provider::Images& images, ImageInfo info) {
  const std::string region = info.location.region.empty() ? region_asked(request) : info.location.region;
  const std::string url = images.store(info.name)->url_of(store_key::image_file);
  return {std::move(info), region.empty() ? "local" : region, url};
}

struct NamedImage {
  std::unique_ptr<provider::Images> images;
  ImageShapes shapes;
};

Result<NamedImage> existing_image(const Request& request) {
  Arguments arguments = request.arguments;
  arguments.region = NEAP_TRY(place_asked(request)).region;
  const ImageName name = NEAP_TRY(to_image_name(arguments.name));
  auto images = NEAP_TRY(provider::open_images(NEAP_TRY(location_of_image(arguments, name))));
  auto info = describe_image(*images, name);
  if (!info && info.error().code == "no_image") {
    return fail("no_image", fmt::format("No image or stack associated with ParallelCluster image id: {}. neap looked "
                                        "{}, and knows only the images that it built.",
                                        name, place_of(images->location())));
  }
  ImageShapes shapes = shapes_for(request, *images, NEAP_TRY(info));
  return NamedImage{std::move(images), std::move(shapes)};
}

// Image Builder names its one stream after the recipe's version, and scripts know that.
Result<std::vector<LogStream>> streams_of_build(const NamedImage& image) {
  const ImageInfo& info = image.shapes.info;
  const std::string text = NEAP_TRY(image_log(*image.images, info.name));
  return std::vector<LogStream>{
      {.name = fmt::format("{}/1", release), .events = events_in(text, info.record ? info.record->started : Time())}};
}

// The native verb's, for that file.
Result<Arguments> arguments_of_build(const Request& request, const std::string& path, std::string_view text) {
  Arguments arguments = request.arguments;
  arguments.file = path;
  // The validation decides.
  arguments.allow_unsupported = true;
  const auto file = formats::read_image(path, text, std::nullopt).file;
  if (!file || arguments.provider == ProviderKind::local) return arguments;
  if (file->recipe.provider != ProviderKind::aws)
    return bad_request(fmt::format("{} is not for AWS; set NEAP_PROVIDER=local, or use neap image build.", path));
  const std::string& own = file->recipe.aws.region;
  const std::string asked = request.given.value("--region");
  if (!own.empty() && !asked.empty() && own != asked) {
    return bad_request(
        fmt::format("region is set in both parameter ({}) and configuration ({}) and conflicts.", asked, own));
  }
  arguments.region = own.empty() ? region_asked(request) : own;
  return arguments;
}

}  // namespace

Result<Reply> build_custom_image(const Request& request) {
  const std::string path = request.given.value("--image-configuration");
  const auto text = read_file(path, largest_file);
  if (!text) return bad_request(fmt::format("File not found: '{}' ({})", path, text.error().cause));
  auto prepared = prepare_image(NEAP_TRY(arguments_of_build(request, path, *text)), *text);
  const Validation validation =
      validate(request, prepared ? prepared->findings : std::vector{to_finding(prepared.error())});
  if (!prepared || !prepared->order || validation.refuses) return invalid_reply(validation, "image");
  provider::Images& images = *prepared->images;
  ImageRecord& record = prepared->order->record;
  const deploy::ImageSight before = NEAP_TRY(deploy::look_at(images, record.name));
  if (!before.parts.empty() && state_of(before) != ImageState::failed)
    return fail("conflict", fmt::format("ParallelCluster image {} already exists.", record.name));
  if (request.is_true("--dryrun")) return dry_run_reply(validation);
  if (request.is_true("--rollback-on-failure")) record.recipe.keeps_failed_builder = false;

  ImageShapes shapes = shapes_for(request, images, NEAP_TRY(start_image_build(*prepared)));
  // As in ParallelCluster, a launch that fails is for describe-image to tell.
  shapes.info.state = ImageState::building;
  request.accept(with_messages({{"image", shapes.summary()}}, validation));
  shapes.info = NEAP_TRY(await_image(images, record.name));
  return Reply{shapes.description(), shapes.info.state != ImageState::available};
}

Result<Reply> describe_custom_image(const Request& request) {
  return Reply{NEAP_TRY(existing_image(request)).shapes.description()};
}

Result<Reply> list_custom_images(const Request& request) {
  const auto images = NEAP_TRY(provider::open_images(NEAP_TRY(place_asked(request))));
  Document list = Document::array();
  for (ImageInfo& info : NEAP_TRY(list_images(*images))) {
    if (info.record && info.record->is_check()) continue;
    const ImageShapes shapes = shapes_for(request, *images, std::move(info));
    if (shapes.category() == request.given.value("--image-status")) list.push_back(shapes.summary());
  }
  return Reply{{{"images", list}}};
}

// All is gone when it returns, but scripts expect the status with which ParallelCluster does.
Result<Reply> delete_custom_image(const Request& request) {
  NamedImage image = NEAP_TRY(existing_image(request));
  auto deleted = delete_image(*image.images, image.shapes.info.name, request.is_true("--force"));
  if (!deleted && deleted.error().code == "image_in_use")
    deleted.error().fix = "move them to another image, or add --force true";
  NEAP_TRY(deleted);
  image.shapes.info.state = ImageState::deleting;
  return Reply{{{"image", image.shapes.summary()}}};
}

Result<Reply> list_image_log_streams(const Request& request) {
  const NamedImage image = NEAP_TRY(existing_image(request));
  return streams_reply(NEAP_TRY(streams_of_build(image)), image.shapes.arn());
}

Result<Reply> get_image_log_events(const Request& request) {
  return events_reply(request, NEAP_TRY(streams_of_build(NEAP_TRY(existing_image(request)))));
}

Result<Reply> get_image_stack_events(const Request& request) {
  return Reply{{{"events", NEAP_TRY(existing_image(request)).shapes.stack_events()}}};
}

Result<Reply> export_image_logs(const Request& request) {
  const NamedImage image = NEAP_TRY(existing_image(request));
  const ImageName& name = image.shapes.info.name;
  auto streams = NEAP_TRY(streams_of_build(image));
  const auto store = image.images->store(name);
  return export_reply(request, {name.text(), std::move(streams), image.shapes.stack_events(), *store});
}

Result<Reply> list_official_images(const Request& request) {
  const std::string os = request.given.value("--os");
  const std::string architecture = request.given.value("--architecture");
  const auto& systems = *formats::parallelcluster::keys::cluster.find("Image")->find("Os");
  if (!os.empty() && std::ranges::count(words_of(systems.choices), os) == 0 && !systems.is_tolerated(os))
    return bad_request(fmt::format("{} is not one of {}.", os, fmt::join(words_of(systems.choices), ", ")));
  if (!architecture.empty() && architecture != "x86_64" && architecture != "arm64")
    return bad_request(fmt::format("{} is neither x86_64 nor arm64.", architecture));
  const provider::Location location = NEAP_TRY(place_asked(request));
  if (location.provider == ProviderKind::local) remark("this machine has no official images; write ParentImage: host");
  Document list = Document::array();
  for (const auto& image : NEAP_TRY(NEAP_TRY(provider::open_images(location))->official())) {
    if ((!os.empty() && os != image.os) || (!architecture.empty() && architecture != name_of(image.architecture)))
      continue;
    list.push_back({{"amiId", image.id},
                    {"os", image.os},
                    {"name", image.name},
                    {"version", image.version},
                    {"architecture", name_of(image.architecture)}});
  }
  return Reply{{{"images", list}}};
}

}  // namespace neap::cli::pcluster
