#include "formats/parallelcluster/image.h"

#include "formats/parallelcluster/keys.h"
#include "formats/parallelcluster/rules.h"
#include "formats/parallelcluster/validate.h"

namespace neap::formats::parallelcluster {
namespace {

void check_component(const Setting& component, Report& report) {
  const auto type = component["Type"].text();
  const auto value = component["Value"].text();
  if (!type || !value) return;
  if (type == "arn" ? value->starts_with("arn") : value->starts_with("s3://") || value->starts_with("https://")) return;
  report.error(
      component["Value"].value_position(),
      {"bad_value",
       fmt::format("{} is '{}', which does not fit the Type {}", component["Value"].path(), excerpt(*value), *type),
       type == "arn" ? "write a component's ARN" : "write an s3:// or https:// URL"});
}

}  // namespace

bool is_image_file(const yaml::Node& root) {
  return root.find("Build") != nullptr && root.find("HeadNode") == nullptr && root.find("Scheduling") == nullptr;
}

void check_image_file(const yaml::Node& root, Report& report) {
  constexpr std::size_t most_components = 15;
  const Setting file(keys::image, root);
  validate(file, true, report);
  const Setting build = file["Build"];
  const auto components = build["Components"].items();
  for (const Setting& component : components) check_component(component, report);
  const Rules rules(file, report);
  if (components.size() > most_components)
    rules.own_limit("Components", build["Components"], fmt::format("has {} items", components.size()),
                    fmt::format("keep to {}", most_components));
  if (build["SubnetId"].is_set() && !build["SecurityGroupIds"].is_set())
    rules.aws_limit("SecurityGroupsAndSubnet", build["SubnetId"], "is set without security groups",
                    "add SecurityGroupIds");
  report.warning(build.position(),
                 {"unsupported", "this is a ParallelCluster image configuration, which neap checks but cannot build",
                  "build it with pcluster build-image, and name the image in a cluster's Image.CustomAmi"});
}

}  // namespace neap::formats::parallelcluster
