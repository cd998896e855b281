#include "cli/image.h"

#include <algorithm>

#include "base/parallel.h"
#include "cli/locate.h"

namespace neap::cli {
namespace {

using deploy::ImageSight;
using deploy::ImageState;
using provider::PartRole;

// Only a shortcut: --region or --project finds a cloud's image without it.
Path image_notes(const Path& home) { return home / "cloud-images"; }
Path note_on_image(const Path& home, const ImageName& name) { return image_notes(home) / (name.text() + ".json"); }

Result<std::optional<provider::Location>> noted_place(const Path& home, const Path& note) {
  const auto noted = NEAP_TRY(read_document<Whereabouts>(note));
  if (!noted) return std::nullopt;
  return provider::Location{
      .provider = noted->provider, .home = home, .region = noted->region, .project = noted->project};
}

Result<> remember_image(const provider::Location& location, const ImageName& name) {
  if (location.provider == ProviderKind::local) return {};
  NEAP_TRY(make_directory(image_notes(location.home)));
  return write_atomically(
      note_on_image(location.home, name),
      encode(Whereabouts{.provider = location.provider, .region = location.region, .project = location.project}));
}

Result<> forget_image(const provider::Location& location, const ImageName& name) {
  const Path note = note_on_image(location.home, name);
  return NEAP_TRY(noted_place(location.home, note)) == location ? remove_tree(note) : Result<>{};
}

bool names_a_place(const Arguments& arguments) {
  return arguments.provider || !arguments.region.empty() || !arguments.project.empty();
}

Result<provider::Location> place_in_flags(const Arguments& arguments) {
  const ProviderKind implied = !arguments.project.empty()  ? ProviderKind::gcp
                               : !arguments.region.empty() ? ProviderKind::aws
                                                           : ProviderKind::local;
  return location_of(arguments.provider.value_or(implied), arguments.region, arguments.project);
}

Failure no_image(provider::Images& images, const ImageName& name) {
  return fail("no_image", fmt::format("neap has built no image {} {}", name, place_of(images.location())),
              "see neap image list; for a cloud, add --region or --project");
}

Finding as_warning(Error error) {
  Finding finding = to_finding(std::move(error));
  finding.severity = Severity::warning;
  return finding;
}

ImageInfo info_of(provider::Images& images, const ImageSight& sight) {
  ImageInfo info{.name = sight.name,
                 .location = images.location(),
                 .state = state_of(sight),
                 .record = sight.record,
                 .report = sight.report};
  if (const auto* image = sight.part(PartRole::image)) {
    info.id = image->id;
    info.full_name = image->name;
  }
  if (const auto* builder = sight.part(PartRole::builder)) info.builder = builder->id;
  if (info.state == ImageState::failed) info.findings.push_back(to_finding(failure_of(sight)));
  if (!sight.report) return info;
  for (const Error& error : sight.report->errors) {
    if (std::ranges::count(info.findings, to_finding(error)) == 0) info.findings.push_back(to_finding(error));
  }
  std::ranges::transform(sight.report->warnings, std::back_inserter(info.findings), as_warning);
  if (info.state == ImageState::failed && !info.builder.empty() && sight.record->recipe.keeps_failed_builder) {
    info.findings.push_back(
        as_warning({"builder_kept", fmt::format("the builder {} is kept, powered off", info.builder),
                    fmt::format("when you have looked at it, run neap image delete {}", info.name)}));
  }
  return info;
}

// Someone who may only read still sees how it stands.
Result<std::optional<ImageInfo>> tend_or_look(provider::Images& images, const ImageName& name) {
  const auto tended = deploy::tend(images, name);
  const ImageSight sight = tended ? *tended : NEAP_TRY(deploy::look_at(images, name));
  if (sight.parts.empty()) return std::nullopt;
  ImageInfo info = info_of(images, sight);
  if (!tended) info.findings.push_back(as_warning(tended.error()));
  return info;
}

}  // namespace

Result<ImageName> to_image_name(const std::string& text) {
  constexpr std::size_t longest = 100;
  const auto is_allowed = [](unsigned char c) { return (c < 128 && std::isalnum(c) != 0) || c == '-' || c == '_'; };
  if (!text.empty() && text.size() <= longest && std::ranges::all_of(text, is_allowed) && std::isalpha(text[0]) != 0)
    return ImageName(text);
  return fail(
      "bad_name",
      fmt::format(
          "'{}' cannot be an image's name, which has at most {} letters, digits, - and _, and starts with a letter",
          text, longest),
      "for image build, choose a name with --name; for other verbs, give the name that neap image list shows");
}

Result<ImageInfo> start_image_build(PreparedImage& prepared, const deploy::ImageProgress& progress) {
  provider::Images& images = *prepared.images;
  // What earlier builds have left goes first. One of them that cannot be read is no reason to stop this one.
  std::ignore = list_images(images);
  NEAP_TRY(remember_image(images.location(), prepared.order->record.name));
  return info_of(images, NEAP_TRY(deploy::start_image(images, *prepared.order, progress)));
}

Result<ImageInfo> await_image(provider::Images& images, const ImageName& name, const deploy::ImageProgress& progress) {
  const ImageSight sight = NEAP_TRY(deploy::follow_image(images, name, progress));
  if (!sight.parts.empty() && state_of(sight) != ImageState::deleting) return info_of(images, sight);
  return fail("no_image", fmt::format("someone has deleted {} meanwhile", name), "run it again");
}

Result<ImageInfo> describe_image(provider::Images& images, const ImageName& name) {
  auto info = NEAP_TRY(tend_or_look(images, name));
  if (!info) return no_image(images, name);
  return *std::move(info);
}

Result<std::vector<ImageInfo>> list_images(provider::Images& images) {
  const std::vector<ImageName> names = NEAP_TRY(images.names());
  std::vector<std::optional<ImageInfo>> found(names.size());
  NEAP_TRY(for_each_in_parallel(names.size(), [&](std::size_t i) -> Result<> {
    // The name is only a tag, which anyone may have written.
    if (to_image_name(names[i].text())) found[i] = NEAP_TRY(tend_or_look(images, names[i]));
    return {};
  }));
  std::vector<ImageInfo> all;
  for (auto& info : found) {
    if (info) all.push_back(*std::move(info));
  }
  return all;
}

Result<std::string> image_log(provider::Images& images, const ImageName& name) {
  NEAP_TRY(describe_image(images, name));
  return NEAP_TRY(images.store(name)->get(store_key::builder_log)).value_or(provider::Object{}).content;
}

Result<std::vector<provider::ImagePart>> delete_image(provider::Images& images, const ImageName& name, bool force,
                                                      const deploy::ImageProgress& progress) {
  const auto parts = NEAP_TRY(images.find(name));
  for (const auto& part : parts) {
    if (force || part.role != PartRole::image) continue;
    const auto users = NEAP_TRY(images.users_of(part));
    if (users.empty()) continue;
    return fail("image_in_use", fmt::format("the image {} is used by {}", name, fmt::join(users, ", and by ")),
                "move them to another image first, or add --force");
  }
  auto removed = parts.empty() ? no_image(images, name) : deploy::remove_image(images, name, progress);
  if (removed || parts.empty()) NEAP_TRY(forget_image(images.location(), name));
  return removed;
}

Result<provider::Location> location_of_image(const Arguments& arguments, const ImageName& name) {
  provider::Location flagged = NEAP_TRY(place_in_flags(arguments));
  const auto noted = NEAP_TRY(noted_place(flagged.home, note_on_image(flagged.home, name)));
  if (!noted || !arguments.region.empty() || !arguments.project.empty()) return flagged;
  if (arguments.provider) return arguments.provider == noted->provider ? *noted : flagged;
  return NEAP_TRY(NEAP_TRY(provider::open_images(flagged))->find(name)).empty() ? *noted : flagged;
}

Result<std::vector<provider::Location>> locations_of_images(const Arguments& arguments) {
  std::vector locations{NEAP_TRY(place_in_flags(arguments))};
  if (names_a_place(arguments)) return locations;
  const Path home = locations[0].home;
  for (const auto& note : NEAP_TRY(list_directory(image_notes(home)))) {
    const auto noted = note.starts_with('.') ? std::nullopt : NEAP_TRY(noted_place(home, image_notes(home) / note));
    if (noted && std::ranges::count(locations, *noted) == 0) locations.push_back(*noted);
  }
  return locations;
}

}  // namespace neap::cli
