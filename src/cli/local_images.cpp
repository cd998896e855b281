#include "cli/local_images.h"

#include <algorithm>

#include "cli/locate.h"
#include "formats/report.h"
#include "provider/images.h"

namespace neap::cli {
namespace {

Finding absence_of_image(const std::string& reference, const Place& place) {
  if (reference.starts_with("ami-")) {
    return {.code = "not_rehearsed",
            .severity = Severity::note,
            .message = fmt::format("the CustomAmi {} is not rehearsed, as no image of that id or name was built here",
                                   reference),
            .fix = "nothing to change",
            .place = place};
  }
  return {.code = "missing_image",
          .severity = Severity::warning,
          .message = fmt::format("no image {} has been built here", formats::excerpt(reference)),
          .fix = "build it with neap image build, or see neap image list",
          .place = place};
}

}  // namespace

Result<> locate_built_images(Spec& spec, formats::Reading& reading) {
  const auto location = location_of(ProviderKind::local, "", "");
  const auto find = [&](const std::string& reference) -> Result<std::string> {
    if (!location || reference.empty() || spec.provider != ProviderKind::local) return "";
    return NEAP_TRY(provider::find_local_image(location->home, reference)).value_or("").native();
  };
  if (const std::string built = NEAP_TRY(find(spec.local.image)); !built.empty()) spec.local.image = built;
  std::map<std::string, std::string> found;
  for (const auto& [reference, place] : reading.named_images) {
    if (!found.contains(reference)) found[reference] = NEAP_TRY(find(reference));
    if (found[reference].empty() && reading.format != "toolkit")
      reading.findings.push_back(absence_of_image(reference, place));
  }
  // A blueprint's reader cannot know, and has noted that each is not rehearsed.
  if (!found.empty() && std::ranges::none_of(found, [](const auto& each) { return each.second.empty(); })) {
    std::erase_if(reading.findings, [](const Finding& finding) {
      return finding.code == "not_rehearsed" && finding.message.contains(".instance_image ");
    });
  }
  for (Machine* machine : machines_in(spec)) machine->local_image = found[machine->local_image];
  return {};
}

}  // namespace neap::cli
