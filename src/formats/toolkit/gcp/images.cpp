#include "formats/toolkit/gcp/images.h"

#include "formats/spelling.h"
#include "formats/toolkit/gcp/names.h"

namespace neap::formats::toolkit {
namespace {

constexpr std::string_view public_project = "schedmd-slurm-public";
constexpr std::string_view public_families = "projects/schedmd-slurm-public/global/images/family/";
constexpr std::string_view v5_default = "slurm-gcp-5-12-hpc-centos-7";
constexpr std::string_view v6_default = "slurm-gcp-6-12-hpc-rocky-linux-8";

// By a part of the retired family's name.
constexpr std::pair<std::string_view, std::string_view> successors[] = {
    {"arm64", "slurm-gcp-6-11-ubuntu-2204-lts-arm64"},
    {"ubuntu", "slurm-gcp-6-11-ubuntu-2204-lts-nvidia-570"},
    {"debian", "slurm-gcp-6-12-debian-12"}};

// All of v5's go, not only CentOS 7, or the nodes of one cluster would have Slurms too far apart to talk.
bool is_retired(std::string_view family) {
  return family.starts_with("schedmd-") || family.starts_with("slurm-gcp-5-") || family.contains("centos-7");
}

std::string_view successor_of(std::string_view family) {
  for (const auto& [part, successor] : successors) {
    if (family.contains(part)) return successor;
  }
  return v6_default;
}

// A project may be written as a link, and so may an image or a family.
std::string image_link(const Fields& record, std::string_view project_key, std::string_view family_key,
                       std::string_view name_key, std::string_view default_project) {
  const bool is_named = !record.text(name_key).value_or("").empty();
  const std::string_view key = is_named ? name_key : family_key;
  std::string project(from_projects(record.text(project_key).value_or("")));
  if (project.contains('/')) {
    project = part_of(project, "projects");
    if (!is_word(project, "-_.:")) record.refuse(project_key, "bad_value", "which is no project", "write its id");
  } else {
    project = read_id(record, project_key);
  }
  const bool is_family = !is_named || record.value()[key].text().contains("/images/family/");
  return read_link(record, key,
                   fmt::format("projects/{}/global/images{}", project.empty() ? default_project : project,
                               is_family ? "/family" : ""));
}

}  // namespace

std::string named_image(const Fields& record, const GcpSite& site) {
  const Fields image = record.section("instance_image");
  image.expect_only({"project", "family", "name"});
  if (std::string link =
          image_link(record, "source_image_project", "source_image_family", "source_image", public_project);
      !link.empty())
    return link;
  if (!image.value().entries().empty() && image.has("family") == image.has("name")) {
    record.report().error(image.value().position(),
                          {image.has("name") ? "conflicting_keys" : "missing_key",
                           fmt::format("{} has {}", image.label(),
                                       image.has("name") ? "both family and name" : "neither family nor name"),
                           "give it exactly one of the two"});
  }
  return image_link(image, "project", "family", "name", site.settings.project);
}

std::string slurm_image(const Fields& record, GcpSite& site) {
  std::string link = named_image(record, site);
  if (link.empty()) link = fmt::format("{}{}", public_families, site.is_v5 ? v5_default : v6_default);
  if (!link.starts_with(public_families)) return link;
  const std::string family = link.substr(public_families.size());
  if (!is_retired(family)) return link;
  if (site.seen.insert("retired " + family).second) {
    record.report().warning(
        record.position("instance_image"),
        {"retired_image",
         fmt::format("the image family {} is retired, so its nodes boot {}", excerpt(family), successor_of(family)),
         "set instance_image to a current family, or to one image by its name"});
  }
  return fmt::format("{}{}", public_families, successor_of(family));
}

}  // namespace neap::formats::toolkit
