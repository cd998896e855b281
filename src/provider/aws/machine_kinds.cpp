// Launch templates, the head node and its state volume.

#include <algorithm>

#include "base/digest.h"
#include "net/encoding.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/capacity/launch.h"
#include "provider/aws/instances.h"
#include "provider/aws/kinds.h"
#include "provider/aws/names.h"
#include "provider/aws/node/user_data.h"
#include "provider/aws/storage/plan.h"
#include "provider/aws/tagging.h"
#include "provider/cloud/ssh_access.h"

namespace neap::provider::aws {
namespace {

// What RunInstances and a launch template say alike.
Parameters launch_data(const Desired& desired, const SpecGroup& each) {
  const Group& group = each.group;
  const AwsMachine& machine = group.machine.aws;
  const AwsDisk& root = machine.root;
  Parameters data{{"ImageId", machine.image},
                  {"IamInstanceProfile.Arn", profile_arn(desired, group)},
                  {"MetadataOptions.HttpTokens", each.spec->aws.allows_imds_v1 ? "optional" : "required"},
                  // A node that gives up powers off, and must then cost nothing.
                  {"InstanceInitiatedShutdownBehavior", group.role == Role::head ? "stop" : "terminate"},
                  {"BlockDeviceMapping.1.DeviceName", machine.root_device}};
  if (!machine.key_pair.empty()) data["KeyName"] = machine.key_pair;
  Parameters disk{{"VolumeType", root.type}, {"DeleteOnTermination", fmt::format("{}", !root.outlives_instance)}};
  if (root.encrypted) disk["Encrypted"] = "true";
  const int iops = root.iops == 0 && root.type.starts_with("io") ? 100 : root.iops;
  for (const auto& [name, value] :
       {std::pair("VolumeSize", root.size_gib), {"Iops", iops}, {"Throughput", root.throughput}}) {
    if (value != 0) disk[name] = std::to_string(value);
  }
  add_members(data, "BlockDeviceMapping.1.Ebs", disk);
  data.merge(capacity_data(desired, group));
  return data;
}

Result<std::vector<Found>> find_templates(const Site& site) {
  return find_in_ec2(site, kind::launch_template, "DescribeLaunchTemplates", "launchTemplates", "launchTemplateId");
}

SpecGroup launched_by(const Work& work) {
  const auto groups = all_groups(work.desired);
  return *std::ranges::find(groups, work.resource.key, template_of);
}

// Then a new template's work is done with the call that makes it.
bool has_no_nodes(const Work& work, const Group& group) {
  return work.is_new() && !work.made.contains({kind::instance, group.name.text()});
}

// It has no user data, which names the controller's key, and no tags for its instances, which can change. The
// controller adds both in a version of its own.
Result<std::string> create_template(const Work& work) {
  const SpecGroup each = launched_by(work);
  const Group& group = each.group;
  const std::string name = template_name(work.desired, each);
  Parameters parameters{{"LaunchTemplateName", name}};
  add_members(parameters, "LaunchTemplateData", launch_data(work.desired, each));
  add_members(parameters, "LaunchTemplateData", interface_data(group.machine.aws, work.security_group_ids(group)));
  add_tag_specifications(parameters,
                         {{"launch-template", has_no_nodes(work, group) ? work.stamped_tags() : work.tags()}});
  const auto made = work.site.ec2("CreateLaunchTemplate", parameters);
  if (!failed_with(made, {"InvalidLaunchTemplateName.AlreadyExistsException"}))
    return NEAP_TRY(made)["launchTemplate"]["launchTemplateId"].text;
  return NEAP_TRY(once_visible([&] { return describe_template(work.site, name); }))["launchTemplateId"].text;
}

Result<> finish_template(const Work& work, const std::string& id) {
  const Group launched = launched_by(work).group;
  if (has_no_nodes(work, launched)) return {};
  // The first of that name, so also the nodes of a group's other template get the tags that count.
  const auto groups = all_groups(work.desired);
  const auto first = std::ranges::find(groups, launched.name, [](const SpecGroup& each) { return each.group.name; });
  NEAP_TRY(retag_instances(work.site, work.desired, first->group));
  return work.stamp(id);
}

Result<> remove_template(const Site& site, const Found& found) {
  return or_missing(site.ec2("DeleteLaunchTemplate", {{"LaunchTemplateId", found.id}}));
}

Result<std::vector<Found>> find_volumes(const Site& site) {
  return find_in_ec2(site, kind::volume, "DescribeVolumes", "volumeSet", "volumeId", [](const Xml& item, Found& found) {
    const std::string& state = item["status"].text;
    if (found.key == volume_resource) found.nature = Nature::data;
    if (is_storage(found.key.name)) return false;
    // An instance's own goes with it.
    return found.key == volume_resource ? !state.starts_with("delet") : state == "available";
  });
}

Result<std::string> create_volume(const Work& work) {
  const AwsSettings& aws = work.spec().aws;
  Parameters parameters{{"AvailabilityZone", aws.head_zone},
                        {"Size", std::to_string(aws.volume_gib)},
                        {"VolumeType", "gp3"},
                        {"Encrypted", "true"}};
  add_tag_specifications(parameters, {{"volume", work.tags()}});
  const auto create = [&](const std::string& token) -> Result<std::string> {
    parameters["ClientToken"] = token;
    return NEAP_TRY(work.site.ec2("CreateVolume", parameters))["volumeId"].text;
  };
  return create_with_token(work, create, [&](const std::string& id) -> Result<bool> {
    const auto listed = NEAP_TRY(work.site.describe("DescribeVolumes", "volumeSet", {{"volume-id", {id}}}));
    return !listed.empty() && !listed[0]["status"].text.starts_with("delet");
  });
}

Result<> remove_volume(const Site& site, const Found& found) {
  return once_released([&] { return site.ec2("DeleteVolume", {{"VolumeId", found.id}}); });
}

Result<std::vector<Found>> find_instances(const Site& site) {
  std::vector<Found> all;
  for (const Xml& item : NEAP_TRY(describe_instances(site, site.marked()))) {
    auto found = to_found(site.cluster, kind::instance, item["instanceId"].text, read_tags(item["tagSet"]));
    const InstanceState state = state_of(item);
    if (!found || state == InstanceState::terminated) continue;
    const bool is_head = found->key == head_resource;
    found->nature = is_head ? Nature::fixture : Nature::node;
    found->stage = is_head ? head_stage : node_stage;
    found->mendable = state == InstanceState::stopped;
    if (state != InstanceState::running) found->fault = fmt::format("it is {}", name_of(state));
    all.push_back(*std::move(found));
  }
  return all;
}

// The instance that has the interface, unless it is on its way out.
Result<std::string> live_holder_of(const Site& site, const std::string& interface) {
  const auto interfaces = NEAP_TRY(
      site.describe("DescribeNetworkInterfaces", "networkInterfaceSet", {{"network-interface-id", {interface}}}));
  const std::string holder = interfaces.empty() ? "" : interfaces[0]["attachment"]["instanceId"].text;
  if (holder.empty()) return "";
  Site::Filters filters = site.marked();
  filters["instance-id"] = {holder};
  const auto instances = NEAP_TRY(describe_instances(site, filters));
  return !instances.empty() && state_of(instances[0]) == InstanceState::running ? holder : "";
}

// Only one instance can have the reserved interface, so no repeat and no lagging listing can make a second head.
Result<std::string> create_head(const Work& work) {
  const Site& site = work.site;
  const std::string& interface = work.id_of({kind::interface, "head"});
  BucketStore store(site);
  const BootData boot{.provider = ProviderKind::aws,
                      .role = Role::head,
                      .program = NEAP_TRY(stock_store(site.home, store, work.spec().head.architecture)),
                      .cluster = site.cluster,
                      .volume = work.id_of(volume_resource),
                      .architecture = work.spec().head.architecture,
                      .proxy = work.spec().head.aws.proxy};
  const SpecGroup head{&work.spec(), head_of(work.spec())};
  Parameters parameters = launch_data(work.desired, head);
  add_tag_specifications(parameters, launch_tags(work.desired, head.group));
  parameters.insert({{"InstanceType", work.spec().head.instance_types.at(0)},
                     {"MinCount", "1"},
                     {"MaxCount", "1"},
                     {"ClientToken", random_hex(32)},
                     {"NetworkInterface.1.DeviceIndex", "0"},
                     {"NetworkInterface.1.NetworkInterfaceId", interface},
                     {"UserData", net::base64_encode(head_user_data(boot, site.bucket(), site.api->region(),
                                                                    site.api->public_endpoint(ApiService::s3)))}});
  std::string id;
  const auto launch = [&]() -> Result<Xml> {
    auto launched = site.ec2("RunInstances", parameters);
    if (launched) id = (*launched)["instancesSet"]["item"]["instanceId"].text;
    if (failed_with(launched, {"InvalidNetworkInterface.InUse"})) id = NEAP_TRY(live_holder_of(site, interface));
    return id.empty() ? launched : Xml{};
  };
  NEAP_TRY(persist(launch, [](const Error& error) {
    const bool profile_is_new =
        error.code == "InvalidParameterValue" && error.cause.contains("Invalid IAM Instance Profile");
    return profile_is_new || error.code == "InvalidNetworkInterface.InUse" ||
           error.code == "InvalidNetworkInterfaceID.NotFound";
  }));
  return id;
}

Result<> await_running(const Site& site, const std::string& id) {
  return await("the head node to run", 15min, [&]() -> Result<bool> {
    const auto listed = NEAP_TRY(describe_instances(site, {{"instance-id", {id}}}));
    const std::string state = listed.empty() ? "" : listed[0]["instanceState"]["name"].text;
    if (state == "stopped") NEAP_TRY(site.ec2("StartInstances", {{"InstanceId.1", id}}));
    if (state != "shutting-down" && state != "terminated") return state == "running";
    return fail("boot_failed", fmt::format("EC2 ended the head node: {}", listed[0]["stateReason"]["message"].text),
                "mend that, such as a volume quota or a KMS key; then run neap up again");
  });
}

Result<> finish_head(const Work& work, const std::string& id) {
  NEAP_TRY(await_running(work.site, id));
  const std::string& volume = work.id_of(volume_resource);
  const auto attach = [&]() -> Result<Xml> {
    auto attached = work.site.ec2("AttachVolume",
                                  {{"VolumeId", volume}, {"InstanceId", id}, {"Device", std::string(volume_device)}});
    if (attached) return attached;
    const auto volumes = NEAP_TRY(work.site.describe("DescribeVolumes", "volumeSet", {{"volume-id", {volume}}}));
    return !volumes.empty() && volumes[0]["attachmentSet"]["item"]["instanceId"].text == id ? Xml{} : attached;
  };
  // It may still be being made, or be leaving the last head.
  NEAP_TRY(persist(attach, [](const Error& error) {
    return is_missing(error) || error.code == "VolumeInUse" || error.code == "IncorrectState";
  }));
  const Group head = head_of(work.spec());
  if (!work.is_new()) NEAP_TRY(retag_instances(work.site, work.desired, head));
  return work.stamp(id, marked_tags(head.machine.aws.tags, work.desired, work.name()));
}

Result<> remove_head(const Site& site, const Found& found) {
  NEAP_TRY(terminate_instances(site, {found.id}));
  const Deadline listed_by_now(30s);
  return await("the head node to end", 20min, [&]() -> Result<bool> {
    const auto listed = NEAP_TRY(describe_instances(site, {{"instance-id", {found.id}}}));
    return listed.empty() ? listed_by_now.passed() : state_of(listed[0]) == InstanceState::terminated;
  });
}

}  // namespace

const Kind launch_template_kind{kind::launch_template, holder_stage,    find_templates,
                                create_template,       finish_template, remove_template};
const Kind volume_kind{kind::volume,
                       holder_stage,
                       find_volumes,
                       create_volume,
                       [](const Work& work, const std::string& id) { return work.stamp(id); },
                       remove_volume};
const Kind instance_kind{kind::instance, head_stage, find_instances, create_head, finish_head, remove_head};

}  // namespace neap::provider::aws
