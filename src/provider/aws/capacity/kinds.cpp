#include "provider/aws/capacity/kinds.h"

#include "provider/aws/capacity/launch.h"
#include "provider/aws/instances.h"
#include "provider/aws/services/kinds.h"

namespace neap::provider::aws {
namespace {

Result<std::vector<Xml>> describe_placement(const Site& site, const std::string& filter, const std::string& value) {
  Site::Filters filters = site.marked();
  filters[filter] = {value};
  return site.describe("DescribePlacementGroups", "placementGroupSet", filters);
}

Result<std::vector<Found>> find_placement_groups(const Site& site) {
  const Parameters ours{{"Filter.1.Name", fmt::format("tag:{}", mark::cluster)},
                        {"Filter.1.Value.1", site.cluster.text()}};
  std::vector<Found> all;
  // Most clusters have none, and are not held up if this call fails.
  auto listed = site.ec2("DescribePlacementGroups", ours, Repeat::never);
  if (!listed && !NEAP_TRY(is_in_stored_graph(site, kind::placement_group))) return all;
  if (!listed) listed = NEAP_TRY(site.ec2("DescribePlacementGroups", ours));
  for (const Xml& item : (*listed)["placementGroupSet"].children) {
    auto found = to_found(site.cluster, kind::placement_group, item["groupId"].text, read_tags(item["tagSet"]));
    if (found && item["state"].text != "deleted") all.push_back(*std::move(found));
  }
  return all;
}

Result<std::string> create_placement_group(const Work& work) {
  const std::string name = placement_group_name(work.desired, {.name = GroupName(work.name())});
  Parameters parameters{{"GroupName", name}, {"Strategy", "cluster"}};
  add_tag_specifications(parameters, {{"placement-group", work.stamped_tags()}});
  const auto made = work.site.ec2("CreatePlacementGroup", parameters);
  if (!failed_with(made, {"InvalidPlacementGroup.Duplicate"})) return NEAP_TRY(made)["placementGroup"]["groupId"].text;
  std::vector<Xml> listed;
  NEAP_TRY(await("the placement group", 1min, [&]() -> Result<bool> {
    return !(listed = NEAP_TRY(describe_placement(work.site, "group-name", name))).empty();
  }));
  return listed[0]["groupId"].text;
}

Result<> finish_placement_group(const Work& work, const std::string& id) {
  return work.is_new() ? Result<>{} : work.stamp(id);
}

// EC2 deletes one only by its name.
Result<> remove_placement_group(const Site& site, const Found& found) {
  const std::string name = placement_group_name(
      {.incarnation = found.marks.incarnation, .spec = {.name = site.cluster}}, {.name = GroupName(found.key.name)});
  return once_released([&]() -> Result<Xml> {
    auto deleted = site.ec2("DeletePlacementGroup", {{"GroupName", name}});
    if (failed_with(deleted, {"InvalidPlacementGroup.Unknown"})) return Xml{};
    if (!failed_with(deleted, {"InvalidPlacementGroup.InUse"})) return deleted;
    // A node may stay for hours, so there is no point in waiting.
    for (const Xml& node : NEAP_TRY(describe_instances(site, live_and_marked(site)))) {
      if (node["placement"]["groupName"].text == name)
        return held_by_nodes("the placement group " + name, node["instanceId"].text);
    }
    return deleted;
  });
}

}  // namespace

const Kind placement_group_kind{kind::placement_group,  shared_stage,           find_placement_groups,
                                create_placement_group, finish_placement_group, remove_placement_group};

Result<> let_efa_out(const Site& site, const std::string& security_group) {
  const Parameters rule{{"GroupId", security_group},
                        {"IpPermissions.1.IpProtocol", "-1"},
                        {"IpPermissions.1.Groups.1.GroupId", security_group}};
  const auto added = once_visible([&] { return site.ec2("AuthorizeSecurityGroupEgress", rule); });
  if (!failed_with(added, {"InvalidPermission.Duplicate"})) NEAP_TRY(added);
  return {};
}

}  // namespace neap::provider::aws
