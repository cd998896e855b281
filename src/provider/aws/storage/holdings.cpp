#include "provider/aws/storage/holdings.h"

#include <algorithm>

#include "base/text.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/storage/services.h"
#include "provider/aws/tagging.h"

namespace neap::provider::aws {
namespace {

Site::Filters marked_as_storage(Site::Filters filters) {
  filters[fmt::format("tag:{}", mark::name)] = {"storage*"};
  return filters;
}

void hold(std::vector<Holding>& all, const Site& site, std::string_view kind, std::string id, Tags tags,
          std::string place, std::string_view size) {
  auto found = to_found(site.cluster, kind, std::move(id), tags);
  if (!found || !is_storage(found->key.name)) return;
  found->nature = Nature::data;
  all.push_back(
      {*std::move(found), std::move(tags), std::move(place), static_cast<int>(parse_integer(size).value_or(0))});
}

Nature nature_beside(std::span<const Holding> systems) {
  const auto stays = [](const Holding& each) { return each.found.marks.deletion == Deletion::keep; };
  if (std::ranges::any_of(systems, stays)) return Nature::foundation;
  return systems.empty() ? Nature::fixture : Nature::support;
}

}  // namespace

Result<std::vector<Holding>> held_volumes(const Site& site) {
  std::vector<Holding> all;
  for (const Xml& item : NEAP_TRY(site.describe("DescribeVolumes", "volumeSet", marked_as_storage(site.marked())))) {
    if (item["status"].text.starts_with("delet")) continue;
    hold(all, site, kind::ebs, item["volumeId"].text, read_tags(item["tagSet"]), item["availabilityZone"].text,
         item["size"].text);
  }
  return all;
}

std::int64_t snapshot_number(const Holding& snapshot) {
  const auto serial = snapshot.tags.find(mark::snapshot);
  return serial == snapshot.tags.end() ? 0 : parse_integer(serial->second).value_or(0);
}

Result<std::vector<Holding>> held_snapshots(const Site& site) {
  const auto items = NEAP_TRY(
      site.describe("DescribeSnapshots", "snapshotSet", marked_as_storage(site.marked()), {{"Owner.1", "self"}}));
  std::vector<Holding> all;
  for (const Xml& item : items) {
    const std::size_t before = all.size();
    hold(all, site, kind::snapshot, item["snapshotId"].text, read_tags(item["tagSet"]), "", item["volumeSize"].text);
    if (all.size() > before && item["status"].text != "completed") all.back().found.fault = "it is not complete";
  }
  std::ranges::sort(all, std::greater(), snapshot_number);
  return all;
}

Result<std::vector<Holding>> held_file_systems(const Site& site) {
  std::vector<Holding> groups;
  for (const Xml& item :
       NEAP_TRY(site.describe("DescribeSecurityGroups", "securityGroupInfo", marked_as_storage(site.marked())))) {
    hold(groups, site, kind::storage_group, item["groupId"].text, read_tags(item["tagSet"]), item["vpcId"].text, "");
  }
  if (groups.empty()) return groups;
  std::vector<Holding> all;
  for (const Value& item : NEAP_TRY(list_efs(site, "DescribeFileSystems", "file-systems", {}, "FileSystems"))) {
    if (item["LifeCycleState"].text().starts_with("delet")) continue;
    hold(all, site, kind::efs, item["FileSystemId"].text(), from_tag_list(item["Tags"]), "", "");
  }
  for (const Value& item : NEAP_TRY(list_fsx(site, "DescribeFileSystems", object({}), "FileSystems"))) {
    if (item["Lifecycle"].text() == "DELETING") continue;
    hold(all, site, kind::lustre, item["FileSystemId"].text(), from_tag_list(item["Tags"]), "",
         item["StorageCapacity"].text());
  }
  for (Holding& group : groups) group.found.nature = nature_beside(all);
  all.insert(all.end(), groups.begin(), groups.end());
  return all;
}

Result<std::set<ClusterName>> clusters_with_storage(const Site& site) {
  const auto filters = marked_as_storage({{"tag-key", {mark::incarnation}}});
  std::set<ClusterName> names;
  auto items = NEAP_TRY(site.describe("DescribeSecurityGroups", "securityGroupInfo", filters));
  for (Xml& item : NEAP_TRY(site.describe("DescribeSnapshots", "snapshotSet", filters, {{"Owner.1", "self"}})))
    items.push_back(std::move(item));
  for (const Xml& item : items) names.emplace(read_tags(item["tagSet"])[mark::cluster]);
  names.erase(ClusterName());
  return names;
}

std::vector<Found> found_in(std::vector<Holding> holdings) {
  std::vector<Found> all;
  all.reserve(holdings.size());
  for (Holding& each : holdings) all.push_back(std::move(each.found));
  return all;
}

Tags storage_tags(const Work& work, const Mount& mount) {
  Tags tags = marked_tags(work.spec().aws.tags, work.desired, work.name(), mount.deletion);
  tags[mark::fixed] = fixed_settings(mount);
  return tags;
}

std::vector<std::string> outdated_tags(const Work& work, const Tags& present) {
  std::vector<std::string> keys;
  for (const auto& key : stale_keys(work.desired, work.tags())) {
    if (present.contains(key)) keys.push_back(key);
  }
  return keys;
}

Result<> publish_locator(const Site& site, std::string_view storage, const Locator& locator) {
  return BucketStore(site).put(locator_key(storage), encode_locator(locator));
}

Result<std::vector<Found>> found_by_parent(const Site& /*site*/) { return std::vector<Found>{}; }

}  // namespace neap::provider::aws
