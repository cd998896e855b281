#include "provider/aws/storage/resolve.h"

#include <algorithm>

#include "base/parallel.h"
#include "provider/aws/instances.h"
#include "provider/aws/storage/services.h"

namespace neap::provider::aws {
namespace {

// The first of the cluster's subnets in each zone.
using SubnetsByZone = std::map<std::string, std::string>;

Result<SubnetsByZone> subnets_by_zone(const Site& site, Spec& spec) {
  std::set<std::string> ids;
  for (const Machine* machine : machines_in(spec)) ids.insert(machine->aws.subnets.begin(), machine->aws.subnets.end());
  SubnetsByZone subnets;
  for (const Xml& subnet :
       NEAP_TRY(site.describe("DescribeSubnets", "subnetSet", {{"subnet-id", {ids.begin(), ids.end()}}}))) {
    std::string& first = subnets[subnet["availabilityZone"].text];
    if (first.empty() || subnet["subnetId"].text < first) first = subnet["subnetId"].text;
  }
  return subnets;
}

// Near the jobs, as traffic between zones is paid for.
std::string lustre_subnet(const Spec& spec) {
  const auto groups = groups_of(spec);
  const auto compute = std::ranges::find(groups, Role::compute, &Group::role);
  return (compute == groups.end() ? spec.head : compute->machine).aws.subnets.at(0);
}

Failure unfit_storage(const Mount& mount, std::string_view what, std::string fix) {
  return fail("bad_storage", fmt::format("the storage {} is {}, which {}", mount.name, mount.aws.existing, what),
              std::move(fix));
}

// A file may name by its id what the cluster once made, but then `down` must not delete it.
Result<> heed_own_marks(const Site& site, Mount& mount, const Tags& tags) {
  const auto own = to_found(site.cluster, "", "", tags);
  mount.aws_store.was_kept = own.has_value();
  if (!own || own->marks.deletion == Deletion::keep) return {};
  return unfit_storage(mount, "this cluster made, and is to delete",
                       "first run neap up with the earlier file and DeletionPolicy: Retain");
}

Result<> locate_volume(const Site& site, const Spec& spec, Mount& mount) {
  const auto listed = NEAP_TRY(site.describe("DescribeVolumes", "volumeSet", {{"volume-id", {mount.aws.existing}}}));
  if (listed.empty()) return fail("NotFound", "");
  if (const std::string& zone = listed[0]["availabilityZone"].text; zone != spec.aws.head_zone) {
    return unfit_storage(mount, fmt::format("is in {}, while the head node is in {}", zone, spec.aws.head_zone),
                         "put the head node in that zone, or take a snapshot and give its SnapshotId");
  }
  if (const std::string& holder = listed[0]["attachmentSet"]["item"]["instanceId"].text; !holder.empty()) {
    Site::Filters filters = site.marked();
    filters["instance-id"] = {holder};
    if (NEAP_TRY(describe_instances(site, filters)).empty())
      return unfit_storage(mount, "is attached to " + holder, "unmount it there and detach it");
  }
  return heed_own_marks(site, mount, read_tags(listed[0]["tagSet"]));
}

Result<> locate_efs(const Site& site, const Spec& spec, SubnetsByZone unserved, Mount& mount) {
  AwsShare& share = mount.aws;
  const Value system = NEAP_TRY(describe_efs(site, share.existing));
  for (const Value& target : NEAP_TRY(mount_targets_of(site, share.existing))) {
    if (target["VpcId"].text() == spec.aws.vpc) unserved.erase(target["AvailabilityZoneName"].text());
  }
  if (!unserved.empty()) {
    const auto& [zone, subnet] = *unserved.begin();
    return unfit_storage(mount, fmt::format("has no mount target in {} of {}", zone, spec.aws.vpc),
                         fmt::format("add one: aws efs create-mount-target --file-system-id {} --subnet-id {} "
                                     "--security-groups GROUP",
                                     share.existing, subnet));
  }
  if (!share.access_point.empty()) {
    const auto points = list_efs(site, "DescribeAccessPoints", "access-points", {{"AccessPointId", share.access_point}},
                                 "AccessPoints");
    NEAP_TRY(or_missing(points));
    if (!points || points->empty() || points->front()["FileSystemId"].text() != share.existing)
      return unfit_storage(mount, "has no access point " + share.access_point, "check the AccessPointId");
  }
  share.server = efs_host_name(site, share.existing);
  share.remote = "/";
  return heed_own_marks(site, mount, from_tag_list(system["Tags"]));
}

Result<> locate_lustre(const Site& site, Mount& mount) {
  AwsShare& share = mount.aws;
  const std::string noun = mount.kind == "file_cache" ? "FileCache" : "FileSystem";
  const Value system = NEAP_TRY(describe_fsx(site, noun, share.existing));
  if (!system["LustreConfiguration"].exists()) {
    return unfit_storage(mount, fmt::format("is of the type {}", system[noun + "Type"].text()),
                         "give the id of a Lustre file system, or change the StorageType");
  }
  share.server = system["DNSName"].text();
  share.remote = "/" + system["LustreConfiguration"]["MountName"].text();
  share.server_version = system[noun + "TypeVersion"].text();
  return heed_own_marks(site, mount, from_tag_list(system["Tags"]));
}

Result<> locate_fsx_volume(const Site& site, Mount& mount) {
  AwsShare& share = mount.aws;
  const Value volume = NEAP_TRY(describe_fsx(site, "Volume", share.existing));
  const bool is_ontap = volume["VolumeType"].text() == "ONTAP";
  if (is_ontap != (mount.kind == "fsx_ontap")) {
    return unfit_storage(mount, fmt::format("is a volume of {}", volume["VolumeType"].text()),
                         fmt::format("use the StorageType {}", is_ontap ? "FsxOntap" : "FsxOpenZfs"));
  }
  if (is_ontap) {
    const Value& ontap = volume["OntapConfiguration"];
    const Value machine =
        NEAP_TRY(describe_fsx(site, "StorageVirtualMachine", ontap["StorageVirtualMachineId"].text()));
    share.server = machine["Endpoints"]["Nfs"]["DNSName"].text();
    share.remote = ontap["JunctionPath"].text();
  } else {
    share.server = NEAP_TRY(describe_fsx(site, "FileSystem", volume["FileSystemId"].text()))["DNSName"].text();
    share.remote = volume["OpenZFSConfiguration"]["VolumePath"].text();
  }
  if (!share.remote.empty()) return {};
  return unfit_storage(mount, "has no path to mount", "give the volume a junction path");
}

Result<> locate_existing(const Site& site, const Spec& spec, const SubnetsByZone& subnets, Mount& mount) {
  const auto located = mount.kind == "ebs"   ? locate_volume(site, spec, mount)
                       : mount.kind == "efs" ? locate_efs(site, spec, subnets, mount)
                       : mount.kind == "fsx_lustre" || mount.kind == "file_cache" ? locate_lustre(site, mount)
                                                                                  : locate_fsx_volume(site, mount);
  if (!located && is_missing(located.error())) {
    return fail("not_found",
                fmt::format("the storage {} is {}, which the account {} does not have in {}", mount.name,
                            mount.aws.existing, site.account, site.api->region()),
                "check the id, the region, and that the StorageType is that storage's");
  }
  NEAP_TRY(located);
  if (mount.kind == "ebs" || !mount.aws.server.empty()) return {};
  return unfit_storage(mount, "has no address yet", "wait until it is available");
}

std::string home_of(const Spec& spec) {
  const auto home = std::ranges::find(spec.mounts, "/home", &Mount::path);
  if (home == spec.mounts.end()) return "the head node's volume";
  return home->aws.existing.empty() ? "the storage " + home->name : home->aws.existing;
}

Result<> check_holding(const Spec& spec, const std::optional<Spec>& before, const Mount& mount, const Holding& held) {
  const auto refuse = [&](std::string_view why, std::string_view remedy) {
    return fail("cannot_change", fmt::format("the storage {} exists as {}, and {}", mount.name, held.found.id, why),
                fmt::format("{}; or give it another Name, which makes new storage and leaves this as it is", remedy));
  };
  const bool is_snapshot = held.found.key.kind == kind::snapshot;
  if (keys_of(mount).front().kind != (is_snapshot ? kind::ebs : held.found.key.kind))
    return refuse("its StorageType cannot change", "change it back");
  const auto fixed = held.tags.find(mark::fixed);
  if (const auto names = fixed == held.tags.end() ? std::vector<std::string>{}
                                                  : differing_settings(fixed->second, fixed_settings(mount));
      !names.empty()) {
    return refuse(fmt::format("its {} cannot change", fmt::join(names, " and ")), "change it back");
  }
  if (!held.place.empty() && held.place != spec.aws.head_zone) {
    return refuse(fmt::format("cannot move from {} to the head node in {}", held.place, spec.aws.head_zone),
                  "put the head node in that zone");
  }
  // It may have grown by hand, or in an update that was taken back.
  const int size = mount.aws_store.size_gib;
  const bool was_so = before && std::ranges::any_of(before->mounts, [&](const Mount& earlier) {
                        return earlier.name == mount.name && earlier.aws_store.size_gib == size;
                      });
  if (size == 0 || size >= held.size_gib || was_so) return {};
  return refuse(fmt::format("cannot shrink from {} to {} GiB", held.size_gib, size),
                fmt::format("give it at least {} GiB", held.size_gib));
}

}  // namespace

Result<> check_holdings(const Spec& spec, const std::optional<Spec>& before, std::span<const Holding> holdings) {
  if (before && home_of(*before) != home_of(spec)) {
    return fail(
        "cannot_change",
        fmt::format("/home is on {}, and cannot move to {} while the cluster exists", home_of(*before), home_of(spec)),
        "change it back; or copy /home over, run neap down, and then neap up");
  }
  const bool needs_group = !clients_of({.spec = spec}).ports.empty();
  for (const Holding& held : holdings) {
    if (held.found.key != storage_group_resource || !needs_group || held.place == spec.aws.vpc) continue;
    return fail(
        "cannot_change",
        fmt::format("the file systems of {} are in {}, and cannot move to {}", spec.name, held.place, spec.aws.vpc),
        "use subnets of that VPC, or give the cluster another name");
  }
  for (const Mount& mount : spec.mounts) {
    // A snapshot counts only if there is no volume, and no newer one.
    const auto held =
        std::ranges::find(holdings, "storage:" + mount.name, [](const Holding& each) { return each.found.key.name; });
    if (mount.aws.existing.empty() && held != holdings.end()) NEAP_TRY(check_holding(spec, before, mount, *held));
  }
  return {};
}

Result<> resolve_storage(const Site& site, Spec& spec, const std::optional<Spec>& before) {
  if (spec.aws.home_on_efs && std::ranges::count(spec.mounts, "/home", &Mount::path) == 0) {
    spec.mounts.push_back({.name = home_storage,
                           .path = "/home",
                           .kind = "efs",
                           .aws = {.store = home_storage},
                           .aws_store = {.type = "generalPurpose", .encrypted = spec.aws.encrypts_home}});
    spec.disposable.emplace_back(home_storage);
  }
  SubnetsByZone subnets;
  if (std::ranges::count(spec.mounts, "efs", &Mount::kind) > 0) subnets = NEAP_TRY(subnets_by_zone(site, spec));
  std::vector<Task> tasks;
  bool makes_any = false;
  for (Mount& mount : spec.mounts) {
    if (!mount.aws.existing.empty()) {
      tasks.push_back({.run = [&] { return locate_existing(site, spec, subnets, mount); }});
      continue;
    }
    makes_any = true;
    mount.aws_store.subnets.clear();
    if (mount.kind == "fsx_lustre") mount.aws_store.subnets.push_back(lustre_subnet(spec));
    for (const auto& [zone, subnet] : mount.kind == "efs" ? subnets : SubnetsByZone{})
      mount.aws_store.subnets.push_back(subnet);
  }
  NEAP_TRY(run_in_parallel(tasks));
  std::vector<Holding> holdings;
  for (const auto list : {held_volumes, held_file_systems, held_snapshots}) {
    if (makes_any) std::ranges::move(NEAP_TRY(list(site)), std::back_inserter(holdings));
  }
  return check_holdings(spec, before, holdings);
}

}  // namespace neap::provider::aws
