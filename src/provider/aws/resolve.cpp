#include "provider/aws/resolve.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "provider/aws/architectures.h"
#include "provider/aws/capacity/resolve.h"
#include "provider/aws/services/resolve.h"
#include "provider/aws/sources.h"
#include "provider/aws/storage/resolve.h"
#include "provider/aws/tagging.h"

namespace neap::provider::aws {
namespace {

constexpr int smallest_volume_gib = 40;
constexpr std::size_t largest_include = std::size_t{1} << 20;
constexpr std::string_view image_prefix = "aws-parallelcluster-";
constexpr auto image_parts = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"alinux2", "amzn2-hvm"},
    {"alinux2023", "amzn2023-hvm"},
    {"ubuntu2204", "ubuntu-2204-lts-hvm"},
    {"ubuntu2404", "ubuntu-2404-lts-hvm"},
    {"rhel8", "rhel8-hvm"},
    {"rhel9", "rhel9-hvm"},
    {"centos7", "centos7-hvm"},
    {"ubuntu1804", "ubuntu-1804-lts-hvm"},
    {"ubuntu2004", "ubuntu-2004-lts-hvm"},
});

Failure absent(const Site& site, std::string_view what, std::string_view name) {
  return fail("not_found",
              fmt::format("the account {} has no {} {} in {}", site.account, what, name, site.api->region()),
              "check the name and the region");
}

// Every one of `wanted`, by the value of its member `id`.
Result<std::map<std::string, Xml>> look_up(const Site& site, std::string_view what, std::string_view action,
                                           std::string_view list, const std::string& filter, std::string_view id,
                                           const std::set<std::string>& wanted, const Parameters& more = {}) {
  std::map<std::string, Xml> found;
  if (wanted.empty()) return found;
  for (const Xml& item : NEAP_TRY(site.describe(action, list, {{filter, {wanted.begin(), wanted.end()}}}, more)))
    found[item[id].text] = item;
  for (const auto& name : wanted) {
    if (!found.contains(name)) return absent(site, what, name);
  }
  return found;
}

Result<std::string> official_image(const Site& site, const AwsSettings& aws, Architecture architecture) {
  const std::string& os = aws.os;
  const auto part = std::ranges::find(image_parts, os, &decltype(image_parts)::value_type::first);
  std::vector<Xml> images;
  if (part != image_parts.end()) {
    Site::Filters filters{{"name", {fmt::format("{}3.*-{}-{}*", image_prefix, part->second, name_of(architecture))}}};
    for (const auto& [key, value] : aws.image_tags) filters["tag:" + key] = {value};
    // Anyone can publish an image with this name, so the owner decides.
    images = NEAP_TRY(site.describe(
        "DescribeImages", "imagesSet", filters,
        {{"Owner.1", aws.image_owner.empty() ? "amazon" : aws.image_owner}, {"IncludeDeprecated", "true"}}));
  }
  if (images.empty() && !(aws.image_owner.empty() && aws.image_tags.empty())) {
    return fail("no_image",
                fmt::format("no ParallelCluster image of {} for {} in {} passes DevSettings.AmiSearchFilters", os,
                            name_of(architecture), site.api->region()),
                "check its Owner and Tags, or name the image in Image.CustomAmi");
  }
  if (images.empty()) {
    return fail("no_image",
                fmt::format("{} has no official ParallelCluster image of {} for {}", site.api->region(), os,
                            name_of(architecture)),
                "choose another Image.Os, or name an image with Slurm in Image.CustomAmi");
  }
  std::vector<std::string> names;
  names.reserve(images.size());
  for (const Xml& image : images) names.push_back(image["name"].text);
  return images[newest_image(names)]["imageId"].text;
}

Result<> fit_root_disk(AwsMachine& machine, const Xml& image) {
  machine.root_device = image["rootDeviceName"].text;
  for (const Xml& mapping : image["blockDeviceMapping"].children) {
    if (mapping["deviceName"].text != machine.root_device) continue;
    const int least = static_cast<int>(parse_integer(mapping["ebs"]["volumeSize"].text).value_or(0));
    if (machine.root.size_gib == 0) machine.root.size_gib = least;
    if (machine.root.size_gib >= least) continue;
    return fail("bad_value",
                fmt::format("a RootVolume of {} GiB cannot hold the image {}", machine.root.size_gib, machine.image),
                fmt::format("give it a Size of at least {}", least));
  }
  return {};
}

Result<> resolve_images(const Site& site, Spec& spec) {
  std::set<std::string> ids;
  for (Machine* machine : machines_in(spec)) {
    if (machine->aws.image.empty()) {
      std::string& pinned =
          spec.aws.official_images[spec.aws.os + (machine->architecture == Architecture::arm64 ? "/arm64" : "")];
      if (pinned.empty()) pinned = NEAP_TRY(official_image(site, spec.aws, machine->architecture));
      machine->aws.image = pinned;
    }
    ids.insert(machine->aws.image);
  }
  const auto images = NEAP_TRY(look_up(site, "image", "DescribeImages", "imagesSet", "image-id", "imageId", ids,
                                       {{"IncludeDeprecated", "true"}}));
  for (Machine* machine : machines_in(spec)) {
    const Xml& image = images.at(machine->aws.image);
    if (image["architecture"].text != name_of(machine->architecture))
      return Failure(image_mismatch(image, machine->instance_types.at(0), machine->architecture));
    NEAP_TRY(fit_root_disk(machine->aws, image));
  }
  return {};
}

Result<> resolve_network(const Site& site, Spec& spec) {
  std::set<std::string> ids;
  for (const Machine* machine : machines_in(spec)) ids.insert(machine->aws.subnets.begin(), machine->aws.subnets.end());
  const auto subnets = NEAP_TRY(look_up(site, "subnet", "DescribeSubnets", "subnetSet", "subnet-id", "subnetId", ids));
  const Xml& head = subnets.at(spec.head.aws.subnets.at(0));
  spec.aws.vpc = head["vpcId"].text;
  spec.aws.head_zone = head["availabilityZone"].text;
  for (const auto& [id, subnet] : subnets) {
    if (subnet["vpcId"].text == spec.aws.vpc) continue;
    return fail("bad_subnet", fmt::format("{} is not in the head node's VPC, {}", id, spec.aws.vpc),
                "use subnets of one VPC");
  }
  std::string& own = spec.aws.own_elastic_ip;
  if (own.empty()) return {};
  const bool by_id = own.starts_with("eipalloc-");
  own = NEAP_TRY(look_up(site, "Elastic IP", "DescribeAddresses", "addressesSet", by_id ? "allocation-id" : "public-ip",
                         by_id ? "allocationId" : "publicIp", {own}))
            .at(own)["allocationId"]
            .text;
  return {};
}

Result<> check_names(const Site& site, Spec& spec) {
  std::set<std::string> keys;
  std::set<std::string> groups;
  for (const Machine* machine : machines_in(spec)) {
    if (!machine->aws.key_pair.empty()) keys.insert(machine->aws.key_pair);
    for (const auto* list : {&machine->aws.own_groups, &machine->aws.extra_groups})
      groups.insert(list->begin(), list->end());
  }
  std::set policies{spec.aws.permissions_boundary};
  for (const Machine* machine : machines_in(spec))
    policies.insert(machine->aws.identity.policies.begin(), machine->aws.identity.policies.end());
  for (const std::string& arn : policies) {
    if (!arn.empty() && !arn.contains(":iam::"))
      return fail("bad_value", fmt::format("{} is not a policy's ARN", arn),
                  "write it like arn:aws:iam::123456789012:policy/NAME");
  }
  NEAP_TRY(look_up(site, "key pair", "DescribeKeyPairs", "keySet", "key-name", "keyName", keys));
  NEAP_TRY(
      look_up(site, "security group", "DescribeSecurityGroups", "securityGroupInfo", "group-id", "groupId", groups));
  return {};
}

// The store's policy names roles, also those behind the user's own profiles.
Result<> resolve_roles(const Site& site, Spec& spec) {
  std::map<std::string, std::string> roles;
  for (Machine* machine : machines_in(spec)) {
    AwsIdentity& identity = machine->aws.identity;
    if (identity.profile.empty()) continue;
    std::string& role = roles[identity.profile];
    if (role.empty()) {
      const Xml reply = NEAP_TRY(site.iam(
          "GetInstanceProfile", {{"InstanceProfileName", identity.profile.substr(identity.profile.rfind('/') + 1)}}));
      role = reply["InstanceProfile"]["Roles"]["member"]["Arn"].text;
    }
    if (role.empty()) return fail("bad_profile", fmt::format("{} holds no role", identity.profile), "add a role to it");
    identity.role = role;
  }
  return {};
}

Result<> fetch_included(const Site& site, Spec& spec) {
  IncludeFile& included = spec.scheduling.included;
  if (!included.content.empty() || !is_url(included.source)) return {};
  auto content = fetch_url(*site.api, included.source);
  if (!content) {
    return fail("bad_include",
                fmt::format("cannot fetch the Slurm settings in {}: {}", included.source, content.error().cause),
                "check its address, and that you may read it");
  }
  if (content->size() > largest_include) {
    return fail("bad_include", fmt::format("{} is larger than 1 MiB", included.source),
                "check that this is the file of Slurm settings that you meant");
  }
  // As the store will hold it, which has no bytes that are not UTF-8. Else every plan would see a change.
  const Desired stored{.spec = {.scheduling = {.included = {.content = *std::move(content)}}}};
  included.content = NEAP_TRY(decode<Desired>(encode(stored))).spec.scheduling.included.content;
  return {};
}

Result<> keep_what_cannot_change(Spec& spec, const Spec& before) {
  const auto refuse = [](std::string_view what) {
    return fail("cannot_change", fmt::format("{} cannot change while the cluster exists", what),
                "change it back; or copy /home off, run neap down, and then neap up");
  };
  if (before.head.aws.subnets != spec.head.aws.subnets) return refuse("the head node's subnet");
  if (spec.aws.volume_gib > before.aws.volume_gib) return refuse("the size of the head node's volume");
  spec.aws.volume_gib = before.aws.volume_gib;
  if (before.aws.iam_path_prefix != spec.aws.iam_path_prefix || before.aws.iam_name_prefix != spec.aws.iam_name_prefix)
    return refuse("Iam.ResourcePrefix");
  if (before.aws.image_owner == spec.aws.image_owner && before.aws.image_tags == spec.aws.image_tags)
    spec.aws.official_images = before.aws.official_images;
  return {};
}

}  // namespace

std::size_t newest_image(std::span<const std::string> names) {
  const auto age = [](const std::string& name) {
    std::vector<std::int64_t> release;
    for (const auto number : split(split(std::string_view(name).substr(image_prefix.size()), '-')[0], '.')) {
      release.push_back(parse_integer(number).value_or(-1));  // "0b1" is a beta
    }
    return std::tuple(std::ranges::count(release, -1) == 0, release, name);
  };
  return std::ranges::max_element(names, {}, age) - names.begin();
}

Result<std::vector<OfficialImage>> list_official_images(const Site& site) {
  const auto all = NEAP_TRY(site.describe("DescribeImages", "imagesSet",
                                          {{"name", {fmt::format("{}3.*", image_prefix)}}}, {{"Owner.1", "amazon"}}));
  std::vector<OfficialImage> newest;
  for (const auto& [os, part] : image_parts) {
    for (const Architecture architecture : all_architectures) {
      std::vector<std::string> ids;
      std::vector<std::string> names;
      for (const Xml& image : all) {
        if (!image["name"].text.contains(fmt::format("-{}-{}", part, name_of(architecture)))) continue;
        ids.push_back(image["imageId"].text);
        names.push_back(image["name"].text);
      }
      if (names.empty()) continue;
      const std::size_t chosen = newest_image(names);
      const auto version = split(std::string_view(names[chosen]).substr(image_prefix.size()), '-')[0];
      newest.push_back({ids[chosen], std::string(os), names[chosen], std::string(version), architecture});
    }
  }
  return newest;
}

Result<Spec> resolve_spec(const Site& site, Spec spec, const std::optional<Spec>& before) {
  spec.aws.region = site.api->region();
  spec.aws.account = site.account;
  spec.aws.partition = site.api->partition();
  // A ParallelCluster user sizes /home with the head's root volume.
  spec.aws.volume_gib = std::max(smallest_volume_gib, spec.head.aws.root.size_gib);
  if (before) {
    NEAP_TRY(keep_what_cannot_change(spec, *before));
    spec.aws.dropped_tags = dropped_tags(spec, *before);
  }
  // Each writes members that the others do not touch.
  std::vector<Task> tasks;
  for (const auto part : {resolve_images, resolve_network, check_names, resolve_roles, fetch_included}) {
    tasks.push_back({.run = [&, part] { return part(site, spec); }});
  }
  tasks.push_back({.run = [&] { return resolve_capacity(site, spec, before); }});
  tasks.push_back({.run = [&] { return resolve_services(site, spec); }});
  NEAP_TRY(run_in_parallel(tasks));
  NEAP_TRY(resolve_storage(site, spec, before));
  NEAP_TRY(resolve_hardware(site, spec));
  return spec;
}

Result<std::map<std::string, Shape>> describe_shapes(const Site& site, const std::set<std::string>& instance_types) {
  std::map<std::string, Shape> shapes;
  for (const auto& [type, item] : NEAP_TRY(look_up(site, "instance type", "DescribeInstanceTypes", "instanceTypeSet",
                                                   "instance-type", "instanceType", instance_types))) {
    const auto architecture = architecture_of_type(item);
    if (!architecture) {
      return fail("unsupported", fmt::format("{} runs Linux on neither x86-64 nor arm64", type),
                  "choose another instance type");
    }
    const auto number = [](const Xml& member) { return static_cast<int>(parse_integer(member.text).value_or(0)); };
    Shape& shape = shapes[type] = {.vcpus = number(item["vCpuInfo"]["defaultVCpus"]),
                                   .threads_per_core = std::max(1, number(item["vCpuInfo"]["defaultThreadsPerCore"])),
                                   .memory_mib = number(item["memoryInfo"]["sizeInMiB"]),
                                   .architecture = *architecture};
    const Xml& gpu = item["gpuInfo"]["gpus"]["item"];
    if (gpu["manufacturer"].text != "NVIDIA") continue;
    shape.gpus = number(gpu["count"]);
    shape.gpu_model = lower_case(fmt::format("{}", fmt::join(words_of(gpu["name"].text), "")));
  }
  return shapes;
}

}  // namespace neap::provider::aws
