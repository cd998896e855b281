// An FSx for Lustre file system, with its data repository associations.

#include <algorithm>

#include "base/digest.h"
#include "provider/aws/storage/holdings.h"
#include "provider/aws/storage/services.h"

namespace neap::provider::aws {
namespace {

constexpr Duration fsx_patience = 2h;
constexpr Duration fsx_pause = 10s;

// FSx's own default is 2.10, which no current client can mount. Older systems may have clients that cannot mount 2.15.
const char* lustre_version(std::string_view os, const AwsStore& store) {
  const bool is_old = os == "alinux2" || os == "centos7" || os == "ubuntu1804";
  return is_old && store.source.empty() ? "2.12" : "2.15";
}

Value lustre_configuration(const AwsStore& store) {
  const AwsLustre& lustre = store.lustre;
  const bool lacks_cache = store.type == "HDD" && lustre.drive_cache.empty();
  return object({{"DeploymentType", lustre.deployment},
                 {"PerUnitStorageThroughput", unless_zero(store.throughput)},
                 {"DriveCacheType", lacks_cache ? "NONE" : lustre.drive_cache},
                 {"DataCompressionType", lustre.compression},
                 {"ImportPath", lustre.import_path},
                 {"ExportPath", lustre.export_path},
                 {"AutoImportPolicy", lustre.import_policy},
                 {"ImportedFileChunkSize", unless_zero(lustre.chunk_mib)},
                 {"AutomaticBackupRetentionDays", unless_zero(lustre.backup_days)},
                 {"DailyAutomaticBackupStartTime", lustre.backup_time},
                 {"CopyTagsToBackups", only_if(lustre.tags_backups)},
                 {"WeeklyMaintenanceStartTime", lustre.maintenance_time}});
}

Result<std::string> create_lustre(const Work& work) {
  const Mount mount = mount_for(work.desired, work.resource.key);
  const AwsStore& store = mount.aws_store;
  const bool restores = !store.source.empty();
  const Value body = object({{"FileSystemType", restores ? "" : "LUSTRE"},
                             {"BackupId", store.source},
                             {"FileSystemTypeVersion", lustre_version(work.spec().aws.os, store)},
                             {"StorageCapacity", unless_zero(store.size_gib)},
                             {"StorageType", store.type},
                             {"KmsKeyId", store.key},
                             {"SubnetIds", store.subnets},
                             {"SecurityGroupIds", list_of(work.id_of(storage_group_resource))},
                             {"LustreConfiguration", lustre_configuration(store)},
                             {"Tags", to_tag_list(storage_tags(work, mount))}});
  const auto create = [&](const std::string& token) -> Result<std::string> {
    const std::string own = physical_name(work.desired, fmt::format("{} {}", work.name(), token));
    const Value request = body.with(object({{"ClientRequestToken", own}}));
    // FSx may not see the security group's rules yet.
    auto made = persist(
        [&] { return call_fsx(work.site, restores ? "CreateFileSystemFromBackup" : "CreateFileSystem", request); },
        [](const Error& error) { return error.code == "InvalidNetworkSettings"; }, 30s);
    if (failed_with(made, {"IncompatibleParameterError"})) made.error().code = "IdempotentParameterMismatch";
    return NEAP_TRY(made)["FileSystem"]["FileSystemId"].text();
  };
  return create_with_token(work, create, [&](const std::string& id) -> Result<bool> {
    const auto listed = describe_fsx(work.site, "FileSystem", id);
    NEAP_TRY(or_missing(listed));
    return listed && (*listed)["Lifecycle"].text() != "DELETING";
  });
}

Result<bool> is_available_in_fsx(const Value& item, const std::string& id, std::string fix) {
  const std::string& state = item["Lifecycle"].text();
  if (state != "FAILED" && !state.starts_with("MISCONFIGURED")) return state == "AVAILABLE";
  return fail("storage_failed",
              fmt::format("FSx reports {} as {}: {}", id, state, item["FailureDetails"]["Message"].text()),
              state == "FAILED" ? std::move(fix) : "mend that, then run neap up again");
}

Result<Value> await_lustre(const Site& site, const std::string& id) {
  Value system;
  const auto is_ready = [&]() -> Result<bool> {
    system = NEAP_TRY(describe_fsx(site, "FileSystem", id));
    return is_available_in_fsx(
        system, id,
        "mend that, delete it with aws fsx delete-file-system --file-system-id " + id + ", and run neap up");
  };
  NEAP_TRY(await("the file system " + id, fsx_patience, is_ready, fsx_pause));
  return system;
}

// FSx takes a change of capacity or of throughput only in a request of its own.
std::vector<Value> lustre_changes(const AwsStore& store, const Value& system) {
  const AwsLustre& wanted = store.lustre;
  const Value& present = system["LustreConfiguration"];
  const auto if_other = [](const std::string& text, const Value& now) { return only_if(text != now.text(), text); };
  const auto if_switched = [](const std::string& text, const Value& now) {
    const auto or_none = [](const std::string& each) { return each.empty() ? "NONE" : each; };
    return only_if(or_none(text) != or_none(now.text()), or_none(text));
  };
  const Value settings = object(
      {{"DataCompressionType", if_switched(wanted.compression, present["DataCompressionType"])},
       {"AutoImportPolicy",
        if_switched(wanted.import_policy, present["DataRepositoryConfiguration"]["AutoImportPolicy"])},
       {"AutomaticBackupRetentionDays",
        only_if(wanted.backup_days != present["AutomaticBackupRetentionDays"].number(), wanted.backup_days)},
       {"DailyAutomaticBackupStartTime", if_other(wanted.backup_time, present["DailyAutomaticBackupStartTime"])},
       {"WeeklyMaintenanceStartTime", if_other(wanted.maintenance_time, present["WeeklyMaintenanceStartTime"])}});
  std::vector<Value> changes;
  if (!settings.members().empty()) changes.push_back(object({{"LustreConfiguration", settings}}));
  if (store.throughput != 0 && store.throughput != present["PerUnitStorageThroughput"].number())
    changes.push_back(object({{"LustreConfiguration", object({{"PerUnitStorageThroughput", store.throughput}})}}));
  if (store.size_gib > system["StorageCapacity"].number())
    changes.push_back(object({{"StorageCapacity", store.size_gib}}));
  return changes;
}

Result<> retag_fsx(const Work& work, const Value& item, const Tags& tags) {
  const Tags present = from_tag_list(item["Tags"]);
  if (const auto keys = outdated_tags(work, present); !keys.empty())
    NEAP_TRY(call_fsx(work.site, "UntagResource", object({{"ResourceARN", item["ResourceARN"]}, {"TagKeys", keys}})));
  if (std::ranges::includes(present, tags)) return {};
  NEAP_TRY(
      call_fsx(work.site, "TagResource", object({{"ResourceARN", item["ResourceARN"]}, {"Tags", to_tag_list(tags)}})));
  return {};
}

// An empty list of events turns them off, so it is sent too.
Value link_settings(const AwsRepository& link) {
  const auto policy = [](const std::vector<std::string>& events) { return Value(Value::Members{{"Events", events}}); };
  return object({{"ImportedFileChunkSize", unless_zero(link.chunk_mib)},
                 {"S3", object({{"AutoImportPolicy", policy(link.import_events)},
                                {"AutoExportPolicy", policy(link.export_events)}})}});
}

bool is_link(const Value& association, const AwsRepository& link) {
  const auto bare = [](const std::string& path) { return path.substr(0, path.find_last_not_of('/') + 1); };
  return bare(association["FileSystemPath"].text()) == bare(link.path) &&
         bare(association["DataRepositoryPath"].text()) == bare(link.bucket_path);
}

bool has_settings_of(const Value& association, const AwsRepository& link) {
  const auto has_events = [&](const char* policy, const std::vector<std::string>& events) {
    return std::ranges::is_permutation(association["S3"][policy]["Events"].texts(), events);
  };
  return association["ImportedFileChunkSize"].number() == link.chunk_mib &&
         has_events("AutoImportPolicy", link.import_events) && has_events("AutoExportPolicy", link.export_events);
}

// Deletes those of neap's that are not `wanted`, which leaves their files, and gives the rest once they are at rest.
Result<Value::List> settle_links(const Site& site, const std::string& id, const std::vector<AwsRepository>& wanted) {
  const Value filter = object({{"Filters", list_of(object({{"Name", "file-system-id"}, {"Values", list_of(id)}}))}});
  Value::List links;
  const auto are_at_rest = [&]() -> Result<bool> {
    links = NEAP_TRY(list_fsx(site, "DescribeDataRepositoryAssociations", filter, "Associations"));
    std::erase_if(links,
                  [&](const Value& link) { return !to_found(site.cluster, "", "", from_tag_list(link["Tags"])); });
    bool all = true;
    for (const Value& link : links) {
      const std::string& name = link["AssociationId"].text();
      if (std::ranges::any_of(wanted, [&](const AwsRepository& each) { return is_link(link, each); })) {
        all = NEAP_TRY(is_available_in_fsx(link, name, "mend that, delete the association, and run neap up")) && all;
        continue;
      }
      all = false;
      if (link["Lifecycle"].text().ends_with("ING")) continue;
      NEAP_TRY(or_missing(call_fsx(site, "DeleteDataRepositoryAssociation",
                                   object({{"AssociationId", name}, {"DeleteDataInFileSystem", false}}))));
    }
    return all;
  };
  NEAP_TRY(await("the data repository associations of " + id, fsx_patience, are_at_rest, fsx_pause));
  return links;
}

Result<> follow_links(const Work& work, const std::string& id, const Mount& mount) {
  const auto& wanted = mount.aws_store.lustre.repositories;
  const Value::List present = NEAP_TRY(settle_links(work.site, id, wanted));
  for (const AwsRepository& link : wanted) {
    const Tags tags = marked_tags(work.spec().aws.tags, work.desired, "link:" + link.name, mount.deletion);
    const auto same = std::ranges::find_if(present, [&](const Value& each) { return is_link(each, link); });
    if (same != present.end()) {
      NEAP_TRY(retag_fsx(work, *same, tags));
      if (has_settings_of(*same, link)) continue;
      NEAP_TRY(call_fsx(work.site, "UpdateDataRepositoryAssociation",
                        link_settings(link).with(object({{"AssociationId", (*same)["AssociationId"]}}))));
      continue;
    }
    // Its paths allow no second one, so the token need only cover this call's repeats.
    const Value creation = object({{"ClientRequestToken", random_hex(32)},
                                   {"FileSystemId", id},
                                   {"FileSystemPath", link.path},
                                   {"DataRepositoryPath", link.bucket_path},
                                   {"BatchImportMetaDataOnCreate", link.imports_at_once},
                                   {"Tags", to_tag_list(tags)}});
    NEAP_TRY(call_fsx(work.site, "CreateDataRepositoryAssociation", link_settings(link).with(creation)));
  }
  if (!wanted.empty()) NEAP_TRY(settle_links(work.site, id, wanted));
  return {};
}

Result<> finish_lustre(const Work& work, const std::string& id) {
  const Mount mount = mount_for(work.desired, work.resource.key);
  const AwsLustre& lustre = mount.aws_store.lustre;
  const Value system = NEAP_TRY(await_lustre(work.site, id));
  for (const Value& change : lustre_changes(mount.aws_store, system)) {
    NEAP_TRY(call_fsx(work.site, "UpdateFileSystem",
                      change.with(object({{"FileSystemId", id}, {"ClientRequestToken", random_hex(32)}}))));
    NEAP_TRY(await_lustre(work.site, id));
  }
  NEAP_TRY(follow_links(work, id, mount));
  NEAP_TRY(publish_locator(work.site, mount.name,
                           {.server = system["DNSName"].text(),
                            .remote = "/" + system["LustreConfiguration"]["MountName"].text(),
                            .version = system["FileSystemTypeVersion"].text(),
                            .is_linked = !lustre.import_path.empty() || !lustre.repositories.empty()}));
  Tags tags = storage_tags(work, mount);
  tags[mark::digest] = work.resource.marks.digest;
  return retag_fsx(work, system, tags);
}

Result<> remove_lustre(const Site& site, const Found& found) {
  const auto is_gone = [&]() -> Result<bool> {
    const auto listed = describe_fsx(site, "FileSystem", found.id);
    NEAP_TRY(or_missing(listed));
    if (!listed) return true;
    // It must have ended what it was doing.
    if (!(*listed)["Lifecycle"].text().ends_with("ING"))
      NEAP_TRY(or_missing(call_fsx(site, "DeleteFileSystem", object({{"FileSystemId", found.id}}))));
    return false;
  };
  return await(fmt::format("the file system {} to go", found.id), fsx_patience, is_gone, fsx_pause);
}

}  // namespace

const Kind lustre_kind{kind::lustre, holder_stage, found_by_parent, create_lustre, finish_lustre, remove_lustre};

}  // namespace neap::provider::aws
