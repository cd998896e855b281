#include "provider/aws/images/lookups.h"

#include "base/text.h"
#include "net/encoding.h"
#include "provider/aws/resolve.h"
#include "provider/cloud/value.h"

namespace neap::provider::aws {
namespace {

Result<Value> ask_image_builder(const Site& site, std::string_view operation, std::string_view parameter,
                                const std::string& arn) {
  const std::string target = fmt::format("{}?{}={}", operation, parameter, net::url_encode(arn));
  const auto reply =
      Value::parse(NEAP_TRY(site.api->call_rest(ApiService::imagebuilder, operation, "GET", target, "")));
  if (!reply) return fail("unknown_outcome", "Image Builder's reply is not JSON", "check the endpoint and any proxy");
  return *reply;
}

Result<std::string> ami_behind(const Site& site, const std::string& arn) {
  const Value reply = NEAP_TRY(ask_image_builder(site, "GetImage", "imageBuildVersionArn", arn));
  for (const Value& ami : reply["image"]["outputResources"]["amis"].items()) {
    if (ami["region"].text() == site.api->region()) return ami["image"].text();
  }
  return fail("not_found", fmt::format("{} has no AMI in {}", arn, site.api->region()), "name an image of this region");
}

Result<Xml> describe_one(const Site& site, std::string_view what, std::string_view action, std::string_view list,
                         const std::string& filter, const std::string& id, Parameters more = {}) {
  const auto found = NEAP_TRY(site.describe(action, list, {{filter, {id}}}, std::move(more)));
  if (!found.empty()) return found.front();
  return fail("not_found", fmt::format("the account {} has no {} {} in {}", site.account, what, id, site.api->region()),
              "check the name and the region");
}

Result<> adopt_parent(const Site& site, ImageRecipe& recipe) {
  if (recipe.parent.starts_with("arn:")) recipe.parent = NEAP_TRY(ami_behind(site, recipe.parent));
  const Xml parent = NEAP_TRY(describe_one(site, "image", "DescribeImages", "imagesSet", "image-id", recipe.parent,
                                           {{"IncludeDeprecated", "true"}}));
  recipe.architecture = NEAP_TRY(describe_shapes(site, {recipe.instance_type})).at(recipe.instance_type).architecture;
  if (parent["architecture"].text != name_of(recipe.architecture)) {
    return fail("wrong_architecture",
                fmt::format("the image {} is for {}, but {} is {}", recipe.parent, parent["architecture"].text,
                            recipe.instance_type, name_of(recipe.architecture)),
                "choose an instance type of the image's architecture");
  }
  recipe.aws.root_device = parent["rootDeviceName"].text;
  int least = 0;
  for (const Xml& mapping : parent["blockDeviceMapping"].children) {
    if (mapping["deviceName"].text == recipe.aws.root_device)
      least = static_cast<int>(parse_integer(mapping["ebs"]["volumeSize"].text).value_or(0));
  }
  if (recipe.disk_gib == 0) recipe.disk_gib = least + (recipe.steps.empty() ? 0 : room_to_build_gib);
  if (recipe.disk_gib >= least) return {};
  return fail("bad_value",
              fmt::format("a RootVolume of {} GiB cannot hold the image {}", recipe.disk_gib, recipe.parent),
              fmt::format("give it a Size of at least {}", least));
}

// The store's policy names the role, also the one behind the user's own profile.
Result<> adopt_identity(const Site& site, AwsImageSettings& aws) {
  if (aws.profile.empty()) return {};
  const Xml reply = NEAP_TRY(
      site.iam("GetInstanceProfile", {{"InstanceProfileName", aws.profile.substr(aws.profile.rfind('/') + 1)}}));
  aws.role = reply["InstanceProfile"]["Roles"]["member"]["Arn"].text;
  if (aws.role.empty()) return fail("bad_profile", fmt::format("{} holds no role", aws.profile), "add a role to it");
  return {};
}

}  // namespace

Result<ImageRecipe> resolve_recipe(const Site& site, ImageRecipe recipe) {
  AwsImageSettings& aws = recipe.aws;
  aws.region = site.api->region();
  NEAP_TRY(adopt_parent(site, recipe));
  if (!aws.subnet.empty())
    NEAP_TRY(describe_one(site, "subnet", "DescribeSubnets", "subnetSet", "subnet-id", aws.subnet));
  for (const auto& group : aws.groups)
    NEAP_TRY(describe_one(site, "security group", "DescribeSecurityGroups", "securityGroupInfo", "group-id", group));
  if (aws.subnet.empty() && NEAP_TRY(site.describe("DescribeVpcs", "vpcSet", {{"is-default", {"true"}}})).empty()) {
    return fail("no_subnet", fmt::format("{} has no default VPC for the builder", aws.region),
                "set Build.SubnetId and Build.SecurityGroupIds");
  }
  NEAP_TRY(adopt_identity(site, aws));
  return recipe;
}

Result<std::string> fetch_component(const Site& site, const std::string& arn) {
  const Value reply = NEAP_TRY(ask_image_builder(site, "GetComponent", "componentBuildVersionArn", arn));
  if (const std::string& document = reply["component"]["data"].text(); !document.empty()) return document;
  return fail("unsupported", "Image Builder does not show its document, as with a Marketplace component",
              "build the parent with Image Builder, and name its AMI in ParentImage");
}

}  // namespace neap::provider::aws
