// The file's EBS volumes, and the snapshots that they leave.

#include <algorithm>

#include "base/text.h"
#include "provider/aws/storage/holdings.h"

namespace neap::provider::aws {
namespace {

Result<std::optional<Xml>> describe_ebs(const Site& site, const std::string& id) {
  const auto listed = NEAP_TRY(site.describe("DescribeVolumes", "volumeSet", {{"volume-id", {id}}}));
  if (listed.empty() || listed[0]["status"].text.starts_with("delet")) return std::nullopt;
  return listed[0];
}

// With EC2's defaults spelt out, so that a key which leaves the file takes effect too.
Parameters ebs_performance(const AwsStore& store) {
  const bool is_gp3 = store.type == "gp3";
  const int usual_iops = is_gp3 ? 3000 : store.type.starts_with("io") ? 100 : 0;
  Parameters parameters{{"VolumeType", store.type}};
  if (const int iops = store.iops != 0 ? store.iops : usual_iops; iops != 0) parameters["Iops"] = std::to_string(iops);
  if (is_gp3) parameters["Throughput"] = std::to_string(store.throughput != 0 ? store.throughput : 125);
  return parameters;
}

Tags ebs_tags(const Work& work, const Mount& mount) {
  Tags tags = storage_tags(work, mount);
  tags[mark::snapshot] = mount.aws_store.leaves_snapshot ? "yes" : "no";
  return tags;
}

Result<std::vector<Holding>> snapshots_named(const Site& site, const std::string& name) {
  auto all = NEAP_TRY(held_snapshots(site));
  std::erase_if(all, [&](const Holding& each) { return each.found.key.name != name; });
  return all;
}

Result<std::string> create_ebs(const Work& work) {
  const Mount mount = mount_for(work.desired, work.resource.key);
  const AwsStore& store = mount.aws_store;
  Parameters parameters = ebs_performance(store);
  parameters["AvailabilityZone"] = work.spec().aws.head_zone;
  int size = store.size_gib;
  if (!store.source.empty()) parameters["SnapshotId"] = store.source;
  const auto left = NEAP_TRY(snapshots_named(work.site, work.name()));
  if (const auto last = std::ranges::find(left, "", [](const Holding& each) { return each.found.fault; });
      last != left.end()) {
    parameters["SnapshotId"] = last->found.id;
    size = std::max(size, last->size_gib);
  }
  if (size != 0) parameters["Size"] = std::to_string(size);
  if (store.encrypted) parameters["Encrypted"] = "true";
  if (!store.key.empty()) parameters["KmsKeyId"] = store.key;
  add_tag_specifications(parameters, {{"volume", ebs_tags(work, mount)}});
  const auto create = [&](const std::string& token) -> Result<std::string> {
    parameters["ClientToken"] = physical_name(work.desired, fmt::format("{} {}", work.name(), token));
    return NEAP_TRY(work.site.ec2("CreateVolume", parameters))["volumeId"].text;
  };
  auto made = create_with_token(work, create, [&](const std::string& id) -> Result<bool> {
    return NEAP_TRY(describe_ebs(work.site, id)).has_value();
  });
  // EC2 accepts any key, and then drops the volume.
  if (failed_with(made, {"timeout"}) && !store.key.empty()) made.error().fix = "check that you may use its KmsKeyId";
  return made;
}

Result<Xml> await_ebs(const Work& work, const std::string& id, int least_gib) {
  std::optional<Xml> volume;
  NEAP_TRY(await("the volume " + id, 30min, [&]() -> Result<bool> {
    volume = NEAP_TRY(describe_ebs(work.site, id));
    if (volume && (*volume)["status"].text != "error")
      return (*volume)["status"].text != "creating" && parse_integer((*volume)["size"].text) >= least_gib;
    return fail("storage_failed", fmt::format("the volume {} of {} has failed", id, storage_name(work.name())),
                "check that you may use its KmsKeyId; if EC2 still lists it, recover or delete it; then run neap up");
  }));
  return *volume;
}

Result<> finish_ebs(const Work& work, const std::string& id) {
  const Mount mount = mount_for(work.desired, work.resource.key);
  const int size = mount.aws_store.size_gib;
  const Xml volume = NEAP_TRY(await_ebs(work, id, 0));
  Parameters change = ebs_performance(mount.aws_store);
  const bool differs = std::ranges::any_of(change, [&](const auto& each) {
    return volume[each.first == "VolumeType" ? "volumeType" : lower_case(each.first)].text != each.second;
  });
  // An update that is taken back cannot shrink it.
  const bool grows = parse_integer(volume["size"].text) < size;
  if (grows) change["Size"] = std::to_string(size);
  change["VolumeId"] = id;
  if (differs || grows) NEAP_TRY(work.site.ec2("ModifyVolume", change));
  if (grows) NEAP_TRY(await_ebs(work, id, size));
  return work.stamp(id, ebs_tags(work, mount));
}

// The number goes on the volume first, and `up` takes it off. So a snapshot with that number holds all its data.
Result<> take_last_snapshot(const Site& site, const Found& found, Tags tags) {
  auto earlier = NEAP_TRY(snapshots_named(site, found.key.name));
  std::string& number = tags[mark::snapshot];
  if (!parse_integer(number)) {
    number = std::to_string(earlier.empty() ? 1 : snapshot_number(earlier.front()) + 1);
    Parameters parameters{{"ResourceId.1", found.id}};
    add_tags(parameters, "Tag", {{mark::snapshot, number}, {mark::digest, ""}});
    NEAP_TRY(site.ec2("CreateTags", parameters));
  }
  const auto look = [&] {
    return site.describe("DescribeSnapshots", "snapshotSet",
                         {{"volume-id", {found.id}},
                          {"status", {"pending", "completed"}},
                          {fmt::format("tag:{}", mark::snapshot), {number}}},
                         {{"Owner.1", "self"}});
  };
  if (NEAP_TRY(look()).empty()) {
    tags.erase(mark::digest);
    std::erase_if(tags, [](const auto& tag) { return tag.first.starts_with("aws:"); });
    tags[mark::deletion] = name_of(Deletion::keep);
    Parameters parameters{{"VolumeId", found.id},
                          {"Description", fmt::format("Left by the neap cluster {}", site.cluster)}};
    add_tag_specifications(parameters, {{"snapshot", tags}});
    const auto made = persist([&] { return site.ec2("CreateSnapshot", parameters, Repeat::never); },
                              [](const Error& error) { return error.code == "IncorrectState"; });
    if (!failed_with(made, {"unknown_outcome"})) NEAP_TRY(made);
  }
  const Deadline listed_by_now(2min);
  const auto is_complete = [&]() -> Result<bool> {
    const auto listed = NEAP_TRY(look());
    if (!listed.empty() || !listed_by_now.passed()) return !listed.empty() && listed[0]["status"].text == "completed";
    return fail("storage_failed", fmt::format("EC2 has made no snapshot of {}, so the volume stays", found.id),
                "run neap down again");
  };
  return await("the snapshot of " + found.id, 6h, is_complete, 10s);
}

Result<> remove_ebs(const Site& site, const Found& found) {
  const auto volume = NEAP_TRY(describe_ebs(site, found.id));
  if (!volume) return {};
  Tags tags = read_tags((*volume)["tagSet"]);
  if (tags[mark::snapshot] != "no") NEAP_TRY(take_last_snapshot(site, found, tags));
  return once_released([&] { return site.ec2("DeleteVolume", {{"VolumeId", found.id}}); });
}

Result<std::vector<Found>> find_ebs(const Site& site) { return found_in(NEAP_TRY(held_volumes(site))); }
Result<std::vector<Found>> find_left_snapshots(const Site& site) { return found_in(NEAP_TRY(held_snapshots(site))); }

Result<> remove_left_snapshot(const Site& site, const Found& found) {
  return once_released([&] { return site.ec2("DeleteSnapshot", {{"SnapshotId", found.id}}); });
}

}  // namespace

const Kind ebs_kind{kind::ebs, holder_stage, find_ebs, create_ebs, finish_ebs, remove_ebs};
// No graph has one.
const Kind snapshot_kind{
    .name = kind::snapshot, .stage = shared_stage, .find = find_left_snapshots, .remove = remove_left_snapshot};

}  // namespace neap::provider::aws
