#include "provider/aws/tagging.h"

#include <algorithm>

#include "provider/aws/instances.h"
#include "provider/aws/marks.h"

namespace neap::provider::aws {
namespace {

// By group; the cluster's own under no name.
std::map<GroupName, Tags> tags_in(const Spec& spec) {
  std::map<GroupName, Tags> tags{{GroupName(), spec.aws.tags}};
  for (const auto& group : groups_of(spec)) tags[group.name] = group.machine.aws.tags;
  return tags;
}

// Without the marks, which differ from one to the next and stay as they are.
Result<> retag(const Site& site, const Desired& desired, const std::vector<std::string>& ids, const Tags& wanted) {
  NEAP_TRY(drop_ec2_tags(site, ids, stale_keys(desired, wanted)));
  return put_ec2_tags(site, ids, wanted);
}

}  // namespace

std::vector<std::string> dropped_tags(const Spec& spec, const Spec& before) {
  std::set<std::string> keys(before.aws.dropped_tags.begin(), before.aws.dropped_tags.end());
  const auto present = tags_in(spec);
  for (const auto& [name, tags] : tags_in(before)) {
    if (!present.contains(name)) continue;
    for (const auto& [key, value] : tags) {
      if (!present.at(name).contains(key)) keys.insert(key);
    }
  }
  std::erase_if(keys, [&](const std::string& key) { return spec.aws.tags.contains(key); });
  return {keys.begin(), keys.end()};
}

std::set<std::string> stale_keys(const Desired& desired, const Tags& wanted) {
  std::set<std::string> keys(desired.spec.aws.dropped_tags.begin(), desired.spec.aws.dropped_tags.end());
  // An update that is taken back leaves the tags of a later file behind.
  if (desired.other) {
    for (auto& key : dropped_tags(desired.spec, *desired.other)) keys.insert(std::move(key));
  }
  std::erase_if(keys, [&](const std::string& key) { return wanted.contains(key); });
  return keys;
}

Result<> put_ec2_tags(const Site& site, const std::vector<std::string>& ids, const Tags& tags) {
  Parameters parameters;
  add_tags(parameters, "Tag", tags);
  return for_all_that_exist(site, "CreateTags", "ResourceId", ids, parameters);
}

Result<> drop_ec2_tags(const Site& site, const std::vector<std::string>& ids, const std::set<std::string>& keys) {
  if (keys.empty()) return {};  // EC2 would take that for all of them
  Parameters parameters;
  int number = 0;
  for (const auto& key : keys) parameters[fmt::format("Tag.{}.Key", ++number)] = key;
  return for_all_that_exist(site, "DeleteTags", "ResourceId", ids, parameters);
}

Result<> retag_instances(const Site& site, const Desired& desired, const Group& group) {
  const Tags wanted = named_tags(group.machine.aws.tags, site.cluster, group.name.text());
  const auto stale = stale_keys(desired, wanted);
  Site::Filters filters = live_and_marked(site);
  filters[fmt::format("tag:{}", mark::name)] = {group.name.text()};
  std::vector<std::string> instances;
  std::vector<std::string> parts;
  for (const Xml& item : NEAP_TRY(describe_instances(site, filters))) {
    const Tags present = read_tags(item["tagSet"]);
    const bool is_current = std::ranges::includes(present, wanted) &&
                            std::ranges::none_of(stale, [&](const std::string& key) { return present.contains(key); });
    if (is_current || !to_found(site.cluster, "", "", present)) continue;
    instances.push_back(item["instanceId"].text);
    for (const Xml& disk : item["blockDeviceMapping"].children) {
      if (disk["deviceName"].text == item["rootDeviceName"].text) parts.push_back(disk["ebs"]["volumeId"].text);
    }
    // The head's interface is a resource of its own.
    for (const Xml& port : item["networkInterfaceSet"].children) {
      if (group.role != Role::head &&
          (port["attachment"]["deviceIndex"].text == "0" || port["interfaceType"].text == "efa-only"))
        parts.push_back(port["networkInterfaceId"].text);
    }
  }
  // The instances go last, as their tags tell the next run whether there is work left.
  NEAP_TRY(retag(site, desired, parts, named_tags(group.machine.aws.tags, site.cluster, part_name)));
  return retag(site, desired, instances, wanted);
}

}  // namespace neap::provider::aws
