#include "provider/aws/leftovers/traces.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/instances.h"
#include "provider/aws/leftovers/names.h"
#include "provider/aws/storage/holdings.h"
#include "provider/aws/storage/services.h"

namespace neap::provider::aws {
namespace {

constexpr auto cluster_tag = "parallelcluster:cluster-name";
constexpr auto log_group_kind = "log-group";
constexpr auto fsx_kind = "fsx";

struct Ec2Sort {
  std::string_view kind;
  int stage = 0;
  Nature nature = Nature::fixture;
  std::string_view listing;
  std::string_view list;
  std::string_view id;
  std::string_view removal;
  std::string_view parameter;
};

constexpr int instances_stage = 4;
constexpr int stores_stage = 2;
constexpr auto ec2_sorts = std::to_array<Ec2Sort>({
    {"network-interface", 3, Nature::fixture, "DescribeNetworkInterfaces", "networkInterfaceSet", "networkInterfaceId",
     "DeleteNetworkInterface", "NetworkInterfaceId"},
    {"elastic-ip", 2, Nature::fixture, "DescribeAddresses", "addressesSet", "allocationId", "ReleaseAddress",
     "AllocationId"},
    {"launch-template", 2, Nature::fixture, "DescribeLaunchTemplates", "launchTemplates", "launchTemplateId",
     "DeleteLaunchTemplate", "LaunchTemplateId"},
    {"ebs-volume", stores_stage, Nature::data, "DescribeVolumes", "volumeSet", "volumeId", "DeleteVolume", "VolumeId"},
    {"ebs-snapshot", stores_stage, Nature::data, "DescribeSnapshots", "snapshotSet", "snapshotId", "DeleteSnapshot",
     "SnapshotId"},
    {"security-group", 1, Nature::fixture, "DescribeSecurityGroups", "securityGroupInfo", "groupId",
     "DeleteSecurityGroup", "GroupId"},
});

using Traces = Result<std::vector<Trace>>;

Trace trace_of(std::string cluster, std::string_view kind, const std::string& id, int stage, Nature nature) {
  const Marks marks{.deletion = nature == Nature::data ? Deletion::keep : Deletion::remove};
  return {std::move(cluster),
          {.key = {std::string(kind), id}, .id = id, .marks = marks, .nature = nature, .stage = stage}};
}

// Empty for what neap has made, whatever tags the user gave it.
std::string cluster_in(const Tags& tags) {
  return tags.contains(cluster_tag) && !tags.contains(mark::cluster) ? tags.at(cluster_tag) : "";
}

Traces instance_traces(const Site& site) {
  std::vector<Trace> traces;
  for (const Xml& item : NEAP_TRY(describe_instances(site, {{"tag-key", {cluster_tag}}}))) {
    Tags tags = read_tags(item["tagSet"]);
    if (state_of(item) == InstanceState::terminated) continue;
    traces.push_back(
        trace_of(cluster_in(tags), kind::instance, item["instanceId"].text, instances_stage, Nature::fixture));
    traces.back().is_head = tags["parallelcluster:node-type"] == "HeadNode";
  }
  return traces;
}

std::string holder_of(const Xml& interface) {
  const std::string& instance = interface["attachment"]["instanceId"].text;
  return instance.empty() ? interface["networkInterfaceId"].text : instance;
}

Traces ec2_traces(const Site& site, const Ec2Sort& sort) {
  std::vector<Trace> traces;
  const Parameters more = sort.listing == "DescribeSnapshots" ? Parameters{{"Owner.1", "self"}} : Parameters{};
  for (const Xml& item : NEAP_TRY(site.describe(sort.listing, sort.list, {{"tag-key", {cluster_tag}}}, more))) {
    Trace trace =
        trace_of(cluster_in(read_tags(item["tagSet"])), sort.kind, item[sort.id].text, sort.stage, sort.nature);
    const Xml& attachment = item["attachment"].exists() ? item["attachment"] : item["attachmentSet"]["item"];
    // Those go with their instance.
    if (attachment["deleteOnTermination"].text == "true" || item["status"].text.starts_with("delet")) continue;
    if (attachment.exists()) trace.holders = {attachment["instanceId"].text};
    if (item["associationId"].exists())
      trace.holders = {item[item["instanceId"].text.empty() ? "networkInterfaceId" : "instanceId"].text};
    if (sort.kind == kind::security_group) {
      for (const Xml& user : NEAP_TRY(
               site.describe("DescribeNetworkInterfaces", "networkInterfaceSet", {{"group-id", {trace.found.id}}})))
        trace.holders.push_back(holder_of(user));
    }
    traces.push_back(std::move(trace));
  }
  return traces;
}

Traces file_system_traces(std::string_view kind, const Result<Value::List>& listed) {
  std::vector<Trace> traces;
  for (const Value& item : NEAP_TRY(listed)) {
    if (item["Lifecycle"].text() == "DELETING" || item["LifeCycleState"].text().starts_with("delet")) continue;
    traces.push_back(trace_of(cluster_in(from_tag_list(item["Tags"])), kind, item["FileSystemId"].text(), stores_stage,
                              Nature::data));
  }
  return traces;
}

Traces log_traces(const Site& site) {
  std::vector<Trace> traces;
  for (const auto& name : NEAP_TRY(log_groups_below(site, "/aws/parallelcluster/")))
    traces.push_back(trace_of(cluster_of_log_group(name), log_group_kind, name, stores_stage, Nature::data));
  return traces;
}

void append_texts(const Xml& element, std::string& text) {
  text += element.text + "\n";
  for (const Xml& child : element.children) append_texts(child, text);
}

Result<> end_instances(const Site& site, const std::vector<std::string>& ids) {
  NEAP_TRY(terminate_instances(site, ids));
  for (const auto& batch : batches_of(ids, 200)) {
    const auto have_ended = [&]() -> Result<bool> {
      return std::ranges::all_of(NEAP_TRY(describe_instances(site, {{"instance-id", batch}})),
                                 [](const Xml& each) { return state_of(each) == InstanceState::terminated; });
    };
    NEAP_TRY(await("the instances to end", 20min, have_ended, 3s));
  }
  return {};
}

Result<> remove_trace(const Site& site, const Found& found) {
  if (found.key.kind == kind::efs) return efs_kind.remove(site, found);
  if (found.key.kind == fsx_kind) return lustre_kind.remove(site, found);
  if (found.key.kind == log_group_kind)
    return or_missing(
        site.api->call_json(ApiService::logs, "DeleteLogGroup", object({{"logGroupName", found.id}}).dump()));
  const Ec2Sort& sort = *std::ranges::find(ec2_sorts, found.key.kind, &Ec2Sort::kind);
  return once_released([&] { return site.ec2(sort.removal, {{std::string(sort.parameter), found.id}}); });
}

// Two groups that name each other could never be deleted.
Result<> part_groups(const Site& site, const std::vector<std::string>& ids) {
  for (const auto& batch : batches_of(ids, 200)) {
    for (const Xml& group :
         NEAP_TRY(site.describe("DescribeSecurityGroups", "securityGroupInfo", {{"group-id", batch}}))) {
      for (const Xml& rule : group["ipPermissions"].children) {
        for (const Xml& source : rule["groups"].children) {
          if (std::ranges::count(ids, source["groupId"].text) == 0) continue;
          Parameters revoked{{"IpProtocol", rule["ipProtocol"].text}, {"Groups.1.GroupId", source["groupId"].text}};
          if (rule["fromPort"].exists())
            revoked.insert({{"FromPort", rule["fromPort"].text}, {"ToPort", rule["toPort"].text}});
          Parameters parameters{{"GroupId", group["groupId"].text}};
          add_members(parameters, "IpPermissions.1", revoked);
          NEAP_TRY(or_missing(site.ec2("RevokeSecurityGroupIngress", parameters)));
        }
      }
    }
  }
  return {};
}

}  // namespace

Result<std::vector<Trace>> find_traces(const Site& site) {
  std::vector<std::function<Traces()>> looks{
      [&] { return instance_traces(site); }, [&] { return log_traces(site); },
      [&] {
        return file_system_traces(kind::efs, list_efs(site, "DescribeFileSystems", "file-systems", {}, "FileSystems"));
      },
      [&] {
        return file_system_traces(fsx_kind, list_fsx(site, "DescribeFileSystems", Value::Members{}, "FileSystems"));
      }};
  for (const Ec2Sort& sort : ec2_sorts) looks.emplace_back([&] { return ec2_traces(site, sort); });
  std::vector<std::vector<Trace>> seen(looks.size());
  NEAP_TRY(for_each_in_parallel(looks.size(), [&](std::size_t i) -> Result<> {
    seen[i] = NEAP_TRY(looks[i]());
    return {};
  }));
  std::vector<Trace> traces;
  for (const auto& some : seen)
    std::ranges::copy_if(some, std::back_inserter(traces), [](const Trace& each) { return !each.cluster.empty(); });
  return traces;
}

Result<Living> find_living(const Site& site, std::span<const ClusterName> own_clusters) {
  Living living;
  for (const Xml& stack :
       NEAP_TRY(site.api->call_for_all(ApiService::cloudformation, "DescribeStacks", {}, "Stacks"))) {
    living.stacks[stack["StackName"].text] = stack["StackStatus"].text;
    for (const char* part : {"Parameters", "Outputs"}) append_texts(stack[part], living.settings);
  }
  for (const ClusterName& name : own_clusters) {
    Site own = site;
    own.cluster = name;
    living.settings += NEAP_TRY(BucketStore(own).get(store_key::desired)).value_or(Object{}).content;
  }
  return living;
}

Result<> remove_traces(const Site& site, std::span<const Found> found) {
  std::map<std::string, std::vector<std::string>> ids;
  for (const Found& each : found) ids[each.key.kind].push_back(each.id);
  if (ids.contains(kind::instance)) return end_instances(site, ids[kind::instance]);
  NEAP_TRY(part_groups(site, ids[kind::security_group]));
  return for_each_in_parallel(found.size(), [&](std::size_t i) { return remove_trace(site, found[i]); });
}

}  // namespace neap::provider::aws
