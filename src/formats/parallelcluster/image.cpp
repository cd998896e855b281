#include "formats/parallelcluster/image.h"

#include <algorithm>

#include "base/text.h"
#include "formats/parallelcluster/aws.h"
#include "formats/parallelcluster/keys.h"
#include "formats/parallelcluster/machines.h"
#include "formats/parallelcluster/rules.h"
#include "formats/parallelcluster/validate.h"
#include "formats/yaml/parse.h"

namespace neap::formats::parallelcluster {
namespace {

constexpr std::size_t most_components = 15;

// The keys that do not take effect everywhere, by the providers on which they do.
struct Reach {
  std::string_view path;
  std::string_view providers;
  std::string_view needless;  // why nothing is lost without it
};

constexpr std::string_view no_lambda = "neap cleans up without a Lambda function";
constexpr Reach reaches[] = {
    {"Build.Iam.AdditionalIamPolicies", "aws"},
    {"Build.Iam.CleanupLambdaRole", "", no_lambda},
    {"Build.Iam.InstanceProfile", "aws"},
    {"Build.Iam.InstanceRole", "aws"},
    {"Build.Iam.PermissionsBoundary", "aws"},
    {"Build.Imds", "aws"},
    {"Build.Installation.LustreClient", "aws"},
    {"Build.Installation.NvidiaSoftware", "aws gcp"},
    {"Build.SecurityGroupIds", "aws"},
    {"Build.SubnetId", "aws"},
    {"Build.Tags", "aws"},
    {"CustomS3Bucket", "", "neap keeps the file, the scripts and the log in a bucket of the image's own"},
    {"DeploymentSettings.LambdaFunctionsVpcConfig", "", no_lambda},
    {"DevSettings.AwsBatchCliPackage", ""},
    {"DevSettings.CincInstallerUrl", ""},
    {"DevSettings.Cookbook", ""},
    {"DevSettings.DistributionConfiguration.LaunchPermission", "aws"},
    {"DevSettings.DistributionConfiguration.Regions", ""},
    {"DevSettings.NodePackage", ""},
    {"Image.Name", "aws"},
    {"Image.RootVolume.Encrypted", "aws", "Google encrypts every disk"},
    {"Image.RootVolume.KmsKeyId", "aws"},
    {"Image.RootVolume.Size", "aws gcp"},
    {"Image.Tags", "aws"},
    {"Neap.Gcp.Project", "gcp", "it is for Google Cloud"},
    {"Neap.Gcp.PublicIp", "gcp", "it is for Google Cloud"},
    {"Neap.Gcp.ServiceAccount", "gcp", "it is for Google Cloud"},
    {"Neap.Gcp.Subnetwork", "gcp", "it is for Google Cloud"},
    {"Neap.Gcp.Zone", "gcp", "it is for Google Cloud"},
    {"Neap.Gcp.Family", "gcp local", "it is for Google Cloud"},
    {"Neap.Local", "local", "it is for a local build"},
    {"Region", "aws"},
};

void report_idle_keys(const Setting& file, ProviderKind provider, Report& report) {
  for (const auto& [path, providers, needless] : reaches) {
    Setting setting = file;
    for (const auto name : split(path, '.')) setting = setting[name];
    const bool is_turned_off =
        setting.key().find("Enabled") != nullptr && setting["Enabled"].text() && !setting["Enabled"].is_true();
    if (!setting.is_set() || is_turned_off || std::ranges::count(words_of(providers), name_of(provider)) > 0) continue;
    if (provider == ProviderKind::local) {
      report.note(setting.position(),
                  {"not_rehearsed", fmt::format("{} is not rehearsed: a local build runs without it", path),
                   "nothing to change"});
    } else if (!needless.empty()) {
      report.note(setting.position(),
                  {"not_needed", fmt::format("{} has no effect: {}", path, needless), "nothing to change"});
    } else {
      report.warning(setting.position(), {"unsupported",
                                          fmt::format("{} is not supported on {}", path,
                                                      provider == ProviderKind::aws ? "AWS" : "Google Cloud"),
                                          "remove it, or go on without it with image build --allow-unsupported"});
    }
  }
}

std::optional<ImageComponent> read_component_entry(const Setting& component, Report& report) {
  const Setting value = component["Value"];
  if (!component["Type"].is_set() || !value.is_set()) {
    report.error(component.position(), {"missing_key", fmt::format("{} needs both Type and Value", component.path()),
                                        "add Type: script, and the script's URL or path as its Value"});
  }
  const auto type = component["Type"].text();
  const auto source = type == "script" ? read_source(value, report) : value.text();
  if (!type || !source) return std::nullopt;
  if ((type == "arn") == source->starts_with("arn:"))
    return ImageComponent{.is_arn = type == "arn", .source = *source, .place = report.place(value.value_position())};
  report.error(
      value.value_position(),
      {"bad_value", fmt::format("{} is '{}', which does not fit the Type {}", value.path(), excerpt(*source), *type),
       type == "arn" ? "write a component's ARN" : "write a script's URL or path"});
  return std::nullopt;
}

// Image Builder's LaunchPermissionConfiguration, as the members of EC2's LaunchPermission.
std::vector<std::pair<std::string, std::string>> read_launchers(const Setting& setting, Report& report) {
  constexpr std::pair<std::string_view, std::string_view> members[] = {
      {"UserIds", "UserId"},
      {"UserGroups", "Group"},
      {"OrganizationArns", "OrganizationArn"},
      {"OrganizationalUnitArns", "OrganizationalUnitArn"}};
  const auto text = setting.text();
  if (!text) return {};
  Report inner = report.sibling();
  const yaml::Node root = yaml::parse(*text, inner).value_or(yaml::Node{});
  std::set<std::pair<std::string, std::string>> launchers;
  bool is_understood = root.kind == yaml::Kind::map;
  for (const yaml::Entry& entry : root.entries) {
    const auto* const member =
        std::ranges::find_if(members, [&](const auto& each) { return equal_ignoring_case(each.first, entry.key); });
    is_understood = is_understood && member != std::end(members) && entry.value.kind == yaml::Kind::list;
    if (!is_understood) break;
    for (const yaml::Node& item : entry.value.items) launchers.emplace(member->second, item.text);
  }
  if (!is_understood) {
    report.error(
        setting.value_position(),
        {"bad_value", fmt::format("{} does not say with whom to share the image", setting.path()),
         R"(write lists under UserIds, UserGroups, OrganizationArns or OrganizationalUnitArns: {"UserIds": ["123456789012"]})"});
  }
  return {launchers.begin(), launchers.end()};
}

AwsImageSettings read_aws_image(const Setting& file, Report& report) {
  const auto text = [](const Setting& setting) { return setting.text().value_or(""); };
  const Setting build = file["Build"];
  const Setting iam = build["Iam"];
  const Setting volume = file["Image"]["RootVolume"];
  AwsImageSettings aws{
      .region = text(file["Region"]),
      .name = text(file["Image"]["Name"]),
      .encrypted = volume["Encrypted"].is_true(),
      .key = text(volume["KmsKeyId"]),
      .subnet = text(build["SubnetId"]),
      .role = text(iam["InstanceRole"]),
      .profile = text(iam["InstanceProfile"]),
      .permissions_boundary = text(iam["PermissionsBoundary"]),
      .allows_imds_v1 = build["Imds"]["ImdsSupport"].text() == "v1.0",
      .build_tags = with_tags({}, build["Tags"], report),
      .launchers = read_launchers(file["DevSettings"]["DistributionConfiguration"]["LaunchPermission"], report)};
  aws.image_tags = with_tags({}, file["Image"]["Tags"], report, TagReach::ec2);
  for (const Setting& group : build["SecurityGroupIds"].items()) aws.groups.push_back(text(group));
  for (const Setting& item : iam["AdditionalIamPolicies"].items()) aws.policies.push_back(text(item["Policy"]));
  if (!aws.key.empty() && !aws.encrypted) {
    report.error(volume["KmsKeyId"].position(),
                 {"bad_value", "Image.RootVolume has a KmsKeyId, but is not Encrypted", "add Encrypted: true"});
  }
  if (!aws.permissions_boundary.empty() && !(aws.role.empty() && aws.profile.empty())) {
    report.note(iam["PermissionsBoundary"].position(),
                {"not_needed", "Build.Iam.PermissionsBoundary has no effect: neap makes no role", "nothing to change"});
  }
  return aws;
}

GcpImageSettings read_gcp_image(const Setting& gcp, ProviderKind provider, Report& report) {
  // Each becomes part of a link.
  const auto word = [&](std::string_view key) {
    std::string text = gcp[key].text().value_or("");
    if (text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:/@") != std::string::npos) {
      report.error(
          gcp[key].value_position(),
          {"bad_value", fmt::format("{} is '{}', which is no name of Google's", gcp[key].path(), excerpt(text)),
           "write it in lower case, as gcloud shows it"});
    }
    return text;
  };
  if (provider == ProviderKind::gcp && !gcp["Zone"].is_set()) {
    report.error(gcp.position(), {"missing_key", "a build on Google Cloud needs a zone for its builder",
                                  "add Neap: {Gcp: {Zone: us-central1-a}}"});
  }
  return {.project = word("Project"),
          .zone = word("Zone"),
          .subnetwork = word("Subnetwork"),
          .is_public = gcp["PublicIp"].is_true(),
          .account = word("ServiceAccount"),
          .family = word("Family")};
}

ImageChores read_chores(const Setting& file, ProviderKind provider) {
  const Setting installation = file["Build"]["Installation"];
  const Setting lustre = installation["LustreClient"]["Enabled"];
  const Setting dev = file["DevSettings"];
  const bool is_bare = dev["DisablePclusterComponent"].is_true();
  const Wish by_default = is_bare ? Wish::no : Wish::if_possible;
  return {.updates_packages = file["Build"]["UpdateOsPackages"]["Enabled"].is_true(),
          .keeps_kernel = dev["DisableKernelUpdate"].is_true(),
          .installs_slurm = !is_bare,
          .lustre = provider != ProviderKind::aws || !lustre.is_true() ? Wish::no
                    : lustre.is_set()                                  ? Wish::yes
                                                                       : by_default,
          .nvidia = provider != ProviderKind::local && installation["NvidiaSoftware"]["Enabled"].is_true(),
          .runs_tests = !dev["DisableValidateAndTest"].is_true()};
}

void check_image_rules(const Setting& file, ProviderKind provider, Report& report) {
  const Setting build = file["Build"];
  const Rules rules(file, report);
  if (const auto count = build["Components"].items().size(); count > most_components && provider == ProviderKind::aws)
    rules.own_limit("Components", build["Components"], fmt::format("has {} items", count),
                    fmt::format("keep to {}", most_components));
  if (build["SubnetId"].is_set() && !build["SecurityGroupIds"].is_set())
    rules.own_limit("SecurityGroupsAndSubnet", build["SubnetId"], "is set without security groups",
                    "add SecurityGroupIds");
  if (const Setting size = file["Image"]["RootVolume"]["Size"];
      size.integer() && (*size.integer() < 1 || *size.integer() > 65536))
    report.error(size.value_position(),
                 {"bad_value", fmt::format("{} is {}", size.path(), *size.integer()), "write 1 to 65536 GiB"});
}

}  // namespace

bool is_image_file(const yaml::Node& root) {
  return root.find("Build") != nullptr && root.find("HeadNode") == nullptr && root.find("Scheduling") == nullptr;
}

ImageFile read_image_file(const yaml::Node& root, std::optional<ProviderKind> chosen, Report& report) {
  const auto own = parse_provider(Setting(keys::image, root)["Neap"]["Provider"].text().value_or(""));
  const ProviderKind provider = chosen.value_or(own.value_or(ProviderKind::aws));
  const Setting file(provider == ProviderKind::aws ? keys::image : keys::image_of_any_parent, root);
  validate(file, {}, report);
  check_image_rules(file, provider, report);
  report_idle_keys(file, provider, report);
  const Setting build = file["Build"];
  const Setting neap = file["Neap"];
  ImageFile image{.recipe = {.provider = provider,
                             .parent = build["ParentImage"].text().value_or(""),
                             .instance_type = build["InstanceType"].text().value_or(""),
                             .disk_gib = static_cast<int>(file["Image"]["RootVolume"]["Size"].integer().value_or(0)),
                             .keeps_failed_builder = !file["DevSettings"]["TerminateInstanceOnFailure"].is_true(),
                             .timeout = std::chrono::seconds(neap["Timeout"].integer().value_or(0)),
                             .shares_host_network = neap["Local"]["HostNetwork"].is_true(),
                             .aws = read_aws_image(file, report),
                             .gcp = read_gcp_image(neap["Gcp"], provider, report)},
                  .chores = read_chores(file, provider),
                  .parent = report.place(build["ParentImage"].value_position())};
  image.recipe.needs_slurm = image.chores.installs_slurm;
  for (const Setting& item : build["Components"].items()) {
    if (auto component = read_component_entry(item, report)) image.components.push_back(*std::move(component));
  }
  return image;
}

void name_local_images(const Setting& cluster_file, Reading& reading, const Report& report) {
  const auto named_by = [&](const Setting& owner) -> std::string {
    const Setting own = owner["Image"]["CustomAmi"];
    const Setting image = own.is_set() ? own : cluster_file["Image"]["CustomAmi"];
    if (!image.is_set()) return "";
    reading.named_images.emplace(image.node().text, report.place(image.position()));
    return image.node().text;
  };
  Spec& spec = *reading.spec;
  spec.head.local_image = named_by(cluster_file["HeadNode"]);
  auto pool = spec.login_pools.begin();
  for (const Setting& item : cluster_file["LoginNodes"]["Pools"].items()) pool++->machine.local_image = named_by(item);
  auto partition = spec.scheduling.partitions.begin();
  for (const Setting& queue : cluster_file["Scheduling"]["SlurmQueues"].items()) {
    for (Nodeset& nodeset : partition++->nodesets) nodeset.machine.local_image = named_by(queue);
  }
}

}  // namespace neap::formats::parallelcluster

namespace neap::formats {

ImageReading read_image(const std::string& path, std::string_view content, std::optional<ProviderKind> provider) {
  Report report(path);
  std::optional<ImageFile> file;
  if (const auto root = yaml::parse(content, report); root && parallelcluster::is_image_file(*root)) {
    file = parallelcluster::read_image_file(*root, provider, report);
  } else if (root) {
    report.error(root->position, {"not_an_image_file", "this file does not describe an image",
                                  "name one that has Build, with ParentImage and InstanceType"});
  }
  if (report.has_errors()) file.reset();
  return {.file = std::move(file), .findings = std::move(report).in_file_order()};
}

}  // namespace neap::formats
