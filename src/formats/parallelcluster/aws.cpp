#include "formats/parallelcluster/aws.h"

#include <algorithm>

#include "base/text.h"
#include "formats/parallelcluster/aws_capacity.h"
#include "formats/parallelcluster/aws_services.h"
#include "formats/parallelcluster/aws_storage.h"

namespace neap::formats::parallelcluster {
namespace {

// EC2 allows 50, and neap's marks take the rest.
constexpr std::size_t most_tags = 40;

std::string text_of(const Setting& setting) { return setting.text().value_or(""); }
int number_of(const Setting& setting) { return static_cast<int>(setting.integer().value_or(0)); }
bool has(const Setting& section, std::string_view name) { return section.key().find(name) != nullptr; }

std::vector<std::string> texts_of(const Setting& list) {
  std::vector<std::string> texts;
  for (const Setting& item : list.items()) texts.push_back(text_of(item));
  return texts;
}

bool suits_a_tag(unsigned char c) {
  return c >= 128 || std::isalnum(c) != 0 || std::string_view(" _.:/=+-@").contains(static_cast<char>(c));
}

AwsIdentity read_identity(const Setting& iam) {
  AwsIdentity identity{.role = text_of(iam["InstanceRole"]), .profile = text_of(iam["InstanceProfile"])};
  for (const Setting& item : iam["AdditionalIamPolicies"].items()) identity.policies.push_back(text_of(item["Policy"]));
  if (!has(iam, "S3Access")) return identity;
  for (const Setting& item : iam["S3Access"].items()) {
    identity.buckets.push_back(
        {text_of(item["BucketName"]), text_of(item["KeyName"]), item["EnableWriteAccess"].is_true()});
  }
  return identity;
}

AwsDisk read_disk(const Setting& volume) {
  return {.size_gib = number_of(volume["Size"]),
          .type = text_of(volume["VolumeType"]),
          .iops = number_of(volume["Iops"]),
          .throughput = number_of(volume["Throughput"]),
          .encrypted = volume["Encrypted"].is_true(),
          .outlives_instance = has(volume, "DeleteOnTermination") && !volume["DeleteOnTermination"].is_true()};
}

// What the head, a pool and a queue have alike.
AwsMachine read_machine(const Setting& owner, const Setting& file, const Tags& tags) {
  const Setting networking = owner["Networking"];
  return {.image = owner["Image"]["CustomAmi"].text().value_or(text_of(file["Image"]["CustomAmi"])),
          .subnets = has(networking, "SubnetId") ? std::vector{text_of(networking["SubnetId"])}
                                                 : texts_of(networking["SubnetIds"]),
          .own_groups = texts_of(networking["SecurityGroups"]),
          .extra_groups = texts_of(networking["AdditionalSecurityGroups"]),
          .identity = read_identity(owner["Iam"]),
          .tags = tags};
}

void add_head(const Setting& file, Spec& spec) {
  const Setting head = file["HeadNode"];
  AwsMachine& machine = spec.head.aws = read_machine(head, file, spec.aws.tags);
  machine.root = read_disk(head["LocalStorage"]["RootVolume"]);
  machine.key_pair = text_of(head["Ssh"]["KeyName"]);
  machine.ssh_from = text_of(head["Ssh"]["AllowedIps"]);
  spec.head_metadata_secured = head["Imds"]["Secured"].is_true();
  const Setting elastic_ip = head["Networking"]["ElasticIp"];
  spec.aws.new_elastic_ip = elastic_ip.is_true();
  const std::string own = lower_case(text_of(elastic_ip));
  if (!elastic_ip.is_true() && own != "false" && own != "no" && own != "off" && own != "0")
    spec.aws.own_elastic_ip = own;
}

void add_queue(const Setting& queue, const Setting& file, const Tags& tags, Partition& partition, Report& report) {
  AwsMachine machine = read_machine(queue, file, with_tags(tags, queue["Tags"], report));
  machine.root = read_disk(queue["ComputeSettings"]["LocalStorage"]["RootVolume"]);
  if (const Setting assign = queue["Networking"]["AssignPublicIp"]; assign.is_set())
    machine.public_address = assign.is_true();
  machine.allocation = queue["AllocationStrategy"].text().value_or(machine.allocation);
  machine.spot = queue["CapacityType"].text() == "SPOT";
  const bool suits = machine.allocation == "lowest-price" || (machine.allocation == "prioritized") != machine.spot;
  if (!suits) {
    report.error(
        queue["AllocationStrategy"].value_position(),
        {"bad_value",
         fmt::format("{} is not a strategy for {} instances", machine.allocation, machine.spot ? "Spot" : "on-demand"),
         machine.spot ? "use price-capacity-optimized" : "use lowest-price or prioritized"});
  }
  auto nodeset = partition.nodesets.begin();
  for (const Setting& resource : queue["ComputeResources"].items()) {
    AwsMachine& own = nodeset++->machine.aws = machine;
    own.tags = with_tags(machine.tags, resource["Tags"], report);
    own.spot_price = text_of(resource["SpotPrice"]);
  }
}

}  // namespace

Tags with_tags(Tags inherited, const Setting& list, Report& report, TagReach reach) {
  const bool had_room = inherited.size() <= most_tags;
  for (const Setting& tag : list.items()) {
    const std::string key = text_of(tag["Key"]);
    inherited[key] = text_of(tag["Value"]);
    for (const auto* part : {"Key", "Value"}) {
      if (reach == TagReach::ec2 || std::ranges::all_of(text_of(tag[part]), suits_a_tag)) continue;
      report.error(tag[part].value_position(),
                   {"bad_value", fmt::format("{} has a character that S3 and IAM refuse in a tag", tag[part].path()),
                    "use letters, digits, spaces and _.:/=+-@"});
    }
    if (!key.starts_with("neap:") && !key.starts_with("aws:")) continue;
    report.error(tag["Key"].value_position(),
                 {"reserved_tag", fmt::format("the tag {} has a prefix that is reserved", key),
                  "use a key that starts with neither neap: nor aws:"});
  }
  if (had_room && inherited.size() > most_tags) {
    report.error(list.position(),
                 {"too_many_tags", fmt::format("{} brings a node's tags to {}", list.path(), inherited.size()),
                  fmt::format("use at most {} in all", most_tags)});
  }
  return inherited;
}

void add_aws_settings(const Setting& file, Spec& spec, Report& report) {
  spec.aws = {.region = text_of(file["Region"]),
              .os = text_of(file["Image"]["Os"]),
              .permissions_boundary = text_of(file["Iam"]["PermissionsBoundary"]),
              .allows_imds_v1 = file["Imds"]["ImdsSupport"].text() == "v1.0",
              .tags = with_tags({}, file["Tags"], report)};
  add_head(file, spec);
  auto pool = spec.login_pools.begin();
  for (const Setting& item : file["LoginNodes"]["Pools"].items()) {
    AwsMachine& machine = pool++->machine.aws = read_machine(item, file, spec.aws.tags);
    machine.key_pair = item["Ssh"]["KeyName"].text().value_or(spec.head.aws.key_pair);
    machine.ssh_from = item["Ssh"]["AllowedIps"].text().value_or(spec.head.aws.ssh_from);
  }
  auto partition = spec.scheduling.partitions.begin();
  for (const Setting& queue : file["Scheduling"]["SlurmQueues"].items())
    add_queue(queue, file, spec.aws.tags, *partition++, report);
  add_aws_capacity(file, spec, report);
  add_aws_services(file, spec, report);
  spec.keeps_cloud_host_names = file["Scheduling"]["SlurmSettings"]["Dns"]["UseEc2Hostnames"].is_true();
  add_aws_storage(file, spec, report);
  spec.local = {};
}

}  // namespace neap::formats::parallelcluster
