#include <algorithm>

#include "cli/cluster_file.h"
#include "cli/image.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/verbs.h"

namespace neap::cli {
namespace {

using deploy::ImageState;

ImageView view_of(const ImageInfo& info) {
  const ImageRecord record = info.record.value_or(ImageRecord{});
  const BuilderReport report = info.report.value_or(BuilderReport{});
  const bool is_under_way = info.state == ImageState::building || info.state == ImageState::checking;
  return {.name = info.name.text(),
          .location = info.location,
          .state = std::string(name_of(info.state)),
          .id = info.id,
          .parent = record.recipe.parent,
          .started = info.record ? format_time(record.started) : "",
          .step = is_under_way ? report.step : "",
          .builder = info.builder,
          .kernel = report.kernel,
          .modules = {report.modules.begin(), report.modules.end()},
          .slurm = report.slurm,
          .findings = info.findings};
}

Outcome outcome_of(const ImageInfo& info, std::vector<Finding> findings = {}) {
  findings.insert(findings.begin(), info.findings.begin(), info.findings.end());
  return {.ok = info.state != ImageState::failed, .findings = std::move(findings), .view = view_of(info)};
}

std::string machine_for(const PreparedImage& prepared) {
  const ImageRecipe& recipe = prepared.order->record.recipe;
  return fmt::format("{} {}", recipe.provider == ProviderKind::local ? "a sandbox" : "one " + recipe.instance_type,
                     place_of(prepared.images->location()));
}

Result<Outcome> build_image(const Arguments& arguments) {
  PreparedImage prepared = NEAP_TRY(prepare_image(arguments, NEAP_TRY(read_file(arguments.file, largest_file))));
  if (!prepared.order) return failed(std::move(prepared.findings));
  const ImageRecord& record = prepared.order->record;
  if (!arguments.json) {
    print_findings(std::exchange(prepared.findings, {}));
    tell(fmt::format("Building {} from {}, on {}:\n", record.name, record.recipe.parent, machine_for(prepared)));
    for (const BuildStep& step : record.recipe.steps)
      tell(fmt::format("  {}{}\n", step.name, step.provides.empty() ? "" : ", if the image lacks it"));
  }
  NEAP_TRY(confirm(arguments, "Build it?"));
  Progress progress;
  const auto tell_of = [&](const std::string& what) { progress.update(what); };
  ImageInfo info = NEAP_TRY(start_image_build(prepared, tell_of));
  if (info.state == ImageState::available) {
    prepared.findings.push_back({"image_unchanged", Severity::note,
                                 fmt::format("{} exists with this very recipe, so nothing new was built", record.name),
                                 "to build it again, first run neap image delete"});
  }
  if (!arguments.no_wait) info = NEAP_TRY(await_image(*prepared.images, record.name, tell_of));
  return outcome_of(info, std::move(prepared.findings));
}

Result<Outcome> check_an_image(const Arguments& arguments) {
  PreparedImage prepared = NEAP_TRY(prepare_image_check(arguments));
  if (!prepared.order) return failed(std::move(prepared.findings));
  NEAP_TRY(confirm(arguments, fmt::format("Boot {} on {}?", arguments.image, machine_for(prepared))));
  const ImageName& name = prepared.order->record.name;
  Progress progress;
  const auto tell_of = [&](const std::string& what) { progress.update(what); };
  auto info = start_image_build(prepared, tell_of);
  if (info) info = await_image(*prepared.images, name, tell_of);
  const auto cleared = delete_image(*prepared.images, name, true, tell_of);
  ImageInfo result = NEAP_TRY(info);
  NEAP_TRY(cleared);
  result.name = ImageName(arguments.image);
  result.id = result.record->recipe.parent;
  return outcome_of(result);
}

Result<Outcome> list_all_images(const Arguments& arguments) {
  Outcome outcome;
  ImagesView view;
  for (const auto& location : NEAP_TRY(locations_of_images(arguments))) {
    const auto images = provider::open_images(location);
    const auto listed = images ? list_images(**images) : Failure(images.error());
    if (listed) {
      std::ranges::transform(*listed, std::back_inserter(view.images), view_of);
    } else {
      outcome.ok = false;
      Finding& finding = outcome.findings.emplace_back(to_finding(listed.error()));
      finding.message = fmt::format("the images {} cannot be listed: {}", place_of(location), finding.message);
    }
  }
  outcome.view = std::move(view);
  return outcome;
}

Result<Outcome> delete_an_image(const Arguments& arguments, provider::Images& images, const ImageName& name) {
  if (!NEAP_TRY(images.find(name)).empty()) {
    NEAP_TRY(confirm(arguments, fmt::format("Delete the image {} {}, with its log and any builder?", name,
                                            place_of(images.location()))));
  }
  Progress progress;
  ReceiptView view{.label = "the image " + name.text()};
  for (const auto& part :
       NEAP_TRY(delete_image(images, name, arguments.force, [&](const auto& what) { progress.update(what); })))
    view.receipt.deleted.push_back({.key = {.kind = part.kind, .name = part.kind}, .id = part.id});
  return Outcome{.view = std::move(view)};
}

}  // namespace

Result<Outcome> image(const Arguments& arguments) {
  if (arguments.verb == Verb::image_build) return build_image(arguments);
  if (arguments.verb == Verb::image_check) return check_an_image(arguments);
  if (arguments.verb == Verb::image_list && arguments.name.empty()) return list_all_images(arguments);
  const ImageName name = NEAP_TRY(to_image_name(arguments.name));
  const auto images = NEAP_TRY(provider::open_images(NEAP_TRY(location_of_image(arguments, name))));
  if (arguments.verb == Verb::image_delete) return delete_an_image(arguments, *images, name);
  if (arguments.verb == Verb::image_list) return outcome_of(NEAP_TRY(describe_image(*images, name)));
  return Outcome{.view = LogView{.node = NodeName("builder"), .log = NEAP_TRY(image_log(*images, name))}};
}

}  // namespace neap::cli
