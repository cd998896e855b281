// The file's EBS volumes on the head. Existing ones bear no marks, so neap marks the head and knows them by their
// devices.

#include <algorithm>

#include "base/text.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/instances.h"
#include "provider/aws/storage/holdings.h"

namespace neap::provider::aws {
namespace {

constexpr std::string_view storage_devices = "/dev/xvdb";  // and one more letter

bool is_storage_device(std::string_view device) {
  return device.size() == storage_devices.size() + 1 && device.starts_with(storage_devices);
}

// Devices by volume.
std::map<std::string, std::string> attached_to(const Xml& instance, bool with_leaving = false) {
  std::map<std::string, std::string> devices;
  for (const Xml& mapping : instance["blockDeviceMapping"].children) {
    const bool stays = mapping["ebs"]["status"].text.starts_with("attach");
    if (is_storage_device(mapping["deviceName"].text) && (stays || with_leaving))
      devices[mapping["ebs"]["volumeId"].text] = mapping["deviceName"].text;
  }
  return devices;
}

Result<std::vector<Xml>> live_heads(const Site& site) {
  Site::Filters filters = live_and_marked(site);
  filters[fmt::format("tag:{}", mark::name)] = {head_resource.name};
  return describe_instances(site, filters);
}

Result<std::vector<Found>> find_attachments(const Site& site) {
  std::vector<Found> all;
  for (const Xml& head : NEAP_TRY(live_heads(site))) {
    Tags tags = read_tags(head["tagSet"]);
    const auto stamp = words_of(tags[mark::attachments]);  // the digest, and how many there were
    if (stamp.empty()) continue;
    Found found{.key = attachments_resource,
                .id = head["instanceId"].text,
                .marks = {.incarnation = Incarnation(tags[mark::incarnation]), .digest = std::string(stamp.front())},
                .mendable = true};
    if (stamp.back() != std::to_string(attached_to(head).size())) {
      found.fault =
          stamp.size() == 1 ? "it was left unfinished" : "the head's volumes are not those that neap attached";
    } else if (NEAP_TRY(BucketStore(site).list(locator_folder)).empty()) {
      found.fault = "the store has no record of them";
    }
    all.push_back(std::move(found));
  }
  return all;
}

std::vector<std::string> volume_ids(const Work& work, const Mount& mount) {
  if (mount.kind != "ebs") return {};
  if (!mount.aws.existing.empty()) return {mount.aws.existing};
  std::vector<std::string> ids;
  for (const auto& key : keys_of(mount)) {
    if (work.made.contains(key)) ids.push_back(work.id_of(key));
  }
  return ids;
}

Result<std::string> free_device(const std::map<std::string, std::string>& taken) {
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    std::string device = fmt::format("{}{}", storage_devices, letter);
    if (std::ranges::none_of(taken, [&](const auto& each) { return each.second == device; })) return device;
  }
  return fail("too_many_volumes", "the head node cannot take more than 26 shared volumes",
              "use fewer EBS volumes in SharedStorage");
}

// Gives the device that it is attached at, which an earlier run may have chosen.
Result<std::string> attach_storage(const Site& site, const std::string& head, const std::string& id,
                                   const std::string& device) {
  const auto attach = [&]() -> Result<std::string> {
    const auto attached = site.ec2("AttachVolume", {{"VolumeId", id}, {"InstanceId", head}, {"Device", device}});
    if (attached) return device;
    for (const Xml& volume : NEAP_TRY(site.describe("DescribeVolumes", "volumeSet", {{"volume-id", {id}}}))) {
      const Xml& attachment = volume["attachmentSet"]["item"];
      if (attachment["instanceId"].text == head && attachment["status"].text.starts_with("attach"))
        return attachment["device"].text;
    }
    return Failure(attached.error());
  };
  // It may be leaving the last head.
  return persist(attach, [](const Error& error) {
    return is_missing(error) || error.code == "VolumeInUse" || error.code == "IncorrectState";
  });
}

Result<> detach_storage(const Site& site, const std::string& head, const std::string& id) {
  const auto detached = site.ec2("DetachVolume", {{"VolumeId", id}, {"InstanceId", head}});
  return failed_with(detached, {"IncorrectState"}) ? Result<>{} : or_missing(detached);
}

Result<> mark_attachments(const Site& site, const std::string& head, const std::string& stamp) {
  Parameters parameters{{"ResourceId.1", head}};
  add_tags(parameters, "Tag", {{mark::attachments, stamp}});
  NEAP_TRY(site.ec2("CreateTags", parameters));
  return {};
}

Result<> finish_attachments(const Work& work, const std::string& head) {
  const Site& site = work.site;
  NEAP_TRY(mark_attachments(site, head, work.resource.marks.digest));
  const auto listed = NEAP_TRY(describe_instances(site, {{"instance-id", {head}}}));
  const Xml instance = listed.empty() ? Xml{} : listed[0];
  auto attached = attached_to(instance);
  auto taken = attached_to(instance, true);
  std::set<std::string> wanted;
  for (const Mount& mount : all_mounts(work.desired)) {
    for (auto& id : volume_ids(work, mount)) wanted.insert(std::move(id));
  }
  for (const auto& [id, device] : attached) {
    if (!wanted.contains(id)) NEAP_TRY(detach_storage(site, head, id));
  }
  std::erase_if(attached, [&](const auto& each) { return !wanted.contains(each.first); });
  for (const Mount& mount : work.spec().mounts) {
    Locator locator{.server = head};
    for (const auto& id : volume_ids(work, mount)) {
      if (!attached.contains(id)) {
        const std::string device = NEAP_TRY(free_device(taken));
        taken[id] = attached[id] = NEAP_TRY(attach_storage(site, head, id, device));
      }
      locator.volumes.push_back({id, attached[id]});
    }
    if (!locator.volumes.empty()) NEAP_TRY(publish_locator(site, mount.name, locator));
  }
  const auto count = std::ranges::count_if(attached, [](const auto& each) { return is_storage_device(each.second); });
  return mark_attachments(site, head, fmt::format("{} {}", work.resource.marks.digest, count));
}

Result<std::string> create_attachments(const Work& work) { return work.id_of(head_resource); }

// A head that is on its way out lets go of them itself, once it has shut down.
Result<> remove_attachments(const Site& site, const Found& found) {
  for (const Xml& head : NEAP_TRY(live_heads(site))) {
    if (head["instanceId"].text != found.id) continue;
    for (const auto& [id, device] : attached_to(head)) NEAP_TRY(detach_storage(site, found.id, id));
    NEAP_TRY(or_missing(site.ec2("DeleteTags", {{"ResourceId.1", found.id}, {"Tag.1.Key", mark::attachments}})));
  }
  return {};
}

}  // namespace

const Kind attachments_kind{kind::attachments,  address_stage,      find_attachments,
                            create_attachments, finish_attachments, remove_attachments};

}  // namespace neap::provider::aws
