// An EFS file system, with its mount targets.

#include <algorithm>

#include "base/digest.h"
#include "net/encoding.h"
#include "provider/aws/storage/holdings.h"
#include "provider/aws/storage/services.h"

namespace neap::provider::aws {
namespace {

constexpr Duration efs_patience = 20min;
constexpr Duration efs_pause = 3s;

Value efs_throughput(const AwsStore& store) {
  return object({{"ThroughputMode", store.throughput != 0 ? "provisioned" : "bursting"},
                 {"ProvisionedThroughputInMibps", unless_zero(store.throughput)}});
}

// The token is the same in every incarnation, so EFS itself allows no second one while the first exists.
Result<std::string> create_efs(const Work& work) {
  const Mount mount = mount_for(work.desired, work.resource.key);
  const AwsStore& store = mount.aws_store;
  const std::string token = "neap-" + sha256_hex(fmt::format("{}/{}", work.spec().name, work.name())).substr(0, 40);
  const Value body = efs_throughput(store).with(object({{"CreationToken", token},
                                                        {"PerformanceMode", store.type},
                                                        {"Encrypted", store.encrypted},
                                                        {"KmsKeyId", store.key},
                                                        {"Tags", to_tag_list(storage_tags(work, mount))}}));
  std::string id;
  const auto is_made = [&]() -> Result<bool> {
    const auto made = call_efs(work.site, "CreateFileSystem", "POST", "file-systems", body);
    if (!failed_with(made, {"FileSystemAlreadyExists"})) return !(id = NEAP_TRY(made)["FileSystemId"].text()).empty();
    for (const Value& first : NEAP_TRY(
             list_efs(work.site, "DescribeFileSystems", "file-systems", {{"CreationToken", token}}, "FileSystems"))) {
      if (first["LifeCycleState"].text().starts_with("delet")) continue;
      id = first["FileSystemId"].text();
      if (to_found(work.site.cluster, kind::efs, id, from_tag_list(first["Tags"]))) return true;
      return fail("not_ours", fmt::format("{} was made as the storage {}, but has lost neap's marks", id, mount.name),
                  "mount it by its FileSystemId, or give the storage another Name");
    }
    return false;
  };
  NEAP_TRY(await("an earlier file system of that name to go", efs_patience, is_made, efs_pause));
  return id;
}

Result<bool> is_available_in_efs(const Value& item, const std::string& id) {
  const std::string& state = item["LifeCycleState"].text();
  if (state != "error") return state == "available";
  return fail("storage_failed", fmt::format("EFS reports an error for {}", id),
              "see the EFS console; delete what has failed there, then run neap up again");
}

Result<Value> await_efs(const Site& site, const std::string& id) {
  Value system;
  const auto is_ready = [&]() -> Result<bool> {
    system = NEAP_TRY(describe_efs(site, id));
    return is_available_in_efs(system, id);
  };
  NEAP_TRY(await("the file system " + id, efs_patience, is_ready, efs_pause));
  return system;
}

// A zone has room for one, so a conflict means that the zone is served, unless that one is being deleted.
Result<> add_mount_targets(const Work& work, const std::string& id) {
  const auto are_ready = [&]() -> Result<bool> {
    bool all = true;
    std::set<std::string> missing = subnets_for(work.desired, work.resource.key);
    for (const Value& target : NEAP_TRY(mount_targets_of(work.site, id))) {
      all = NEAP_TRY(is_available_in_efs(target, target["MountTargetId"].text())) && all;
      missing.erase(target["SubnetId"].text());
    }
    for (const std::string& subnet : all ? missing : std::set<std::string>{}) {
      const Value body = object({{"FileSystemId", id},
                                 {"SubnetId", subnet},
                                 {"SecurityGroups", list_of(work.id_of(storage_group_resource))}});
      const auto made = persist([&] { return call_efs(work.site, "CreateMountTarget", "POST", "mount-targets", body); },
                                [](const Error& error) { return error.code == "SecurityGroupNotFound"; });
      // The other spec's subnet may be gone.
      const bool is_moot = failed_with(made, {"SubnetNotFound"}) && work.desired.other.has_value();
      if (is_moot || failed_with(made, {"MountTargetConflict"})) continue;
      NEAP_TRY(made);
      all = false;
    }
    return all;
  };
  return await("the mount targets of " + id, efs_patience, are_ready, efs_pause);
}

Result<> untag_efs(const Site& site, const std::string& id, const std::string& key) {
  return or_missing(
      call_efs(site, "UntagResource", "DELETE", fmt::format("resource-tags/{}?tagKeys={}", id, net::url_encode(key))));
}

Result<> finish_efs(const Work& work, const std::string& id) {
  const Site& site = work.site;
  const Mount mount = mount_for(work.desired, work.resource.key);
  const Value system = NEAP_TRY(await_efs(site, id));
  if (system["ProvisionedThroughputInMibps"].number() != mount.aws_store.throughput) {
    NEAP_TRY(call_efs(site, "UpdateFileSystem", "PUT", "file-systems/" + id, efs_throughput(mount.aws_store)));
    NEAP_TRY(await_efs(site, id));
  }
  NEAP_TRY(add_mount_targets(work, id));
  NEAP_TRY(publish_locator(site, mount.name, {.server = efs_host_name(site, id), .remote = "/"}));
  for (const auto& key : outdated_tags(work, from_tag_list(system["Tags"]))) NEAP_TRY(untag_efs(site, id, key));
  Tags tags = storage_tags(work, mount);
  tags[mark::digest] = work.resource.marks.digest;
  NEAP_TRY(call_efs(site, "TagResource", "POST", "resource-tags/" + id, object({{"Tags", to_tag_list(tags)}})));
  return {};
}

Result<> remove_efs(const Site& site, const Found& found) {
  NEAP_TRY(untag_efs(site, found.id, mark::digest));
  const auto is_gone = [&]() -> Result<bool> {
    const auto targets = mount_targets_of(site, found.id);
    if (!targets && is_missing(targets.error())) return true;
    for (const Value& target : NEAP_TRY(targets)) {
      if (target["LifeCycleState"].text().starts_with("delet")) continue;
      NEAP_TRY(
          or_missing(call_efs(site, "DeleteMountTarget", "DELETE", "mount-targets/" + target["MountTargetId"].text())));
    }
    if (!targets->empty()) return false;
    NEAP_TRY(or_missing(call_efs(site, "DeleteFileSystem", "DELETE", "file-systems/" + found.id)));
    return true;
  };
  return await(fmt::format("the mount targets of {} to go", found.id), efs_patience, is_gone, efs_pause);
}

}  // namespace

const Kind efs_kind{kind::efs, holder_stage, found_by_parent, create_efs, finish_efs, remove_efs};

}  // namespace neap::provider::aws
