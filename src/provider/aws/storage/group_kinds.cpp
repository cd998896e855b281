// The security group of the file systems that neap makes, and the rules between it and the nodes' groups.

#include <algorithm>

#include "base/text.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/storage/holdings.h"

namespace neap::provider::aws {
namespace {

// Any other rule is the user's.
constexpr auto rule_description = "neap: between nodes and storage";

struct StorageRule {
  std::string group;
  std::string source;
  PortRange ports;
  auto operator<=>(const StorageRule&) const = default;
};

Parameters to_parameters(const StorageRule& rule) {
  Parameters parameters{{"GroupId", rule.group}};
  add_members(parameters, "IpPermissions.1",
              {{"IpProtocol", "tcp"},
               {"FromPort", std::to_string(rule.ports.first)},
               {"ToPort", std::to_string(rule.ports.last)},
               {"Groups.1.GroupId", rule.source}});
  return parameters;
}

Result<> allow_storage(const Site& site, const StorageRule& rule) {
  Parameters parameters = to_parameters(rule);
  parameters["IpPermissions.1.Groups.1.Description"] = rule_description;
  const auto added = once_visible([&] { return site.ec2("AuthorizeSecurityGroupIngress", parameters); });
  if (!failed_with(added, {"InvalidPermission.Duplicate"})) NEAP_TRY(added);
  return {};
}

// Leaves those within the storage's own group.
Result<> set_storage_rules(const Site& site, std::set<StorageRule> wanted) {
  for (const Xml& group : NEAP_TRY(site.describe("DescribeSecurityGroups", "securityGroupInfo", site.marked()))) {
    for (const Xml& permission : group["ipPermissions"].children) {
      const auto port = [&](const char* name) {
        return static_cast<int>(parse_integer(permission[name].text).value_or(0));
      };
      for (const Xml& source : permission["groups"].children) {
        const StorageRule rule{group["groupId"].text, source["groupId"].text, {port("fromPort"), port("toPort")}};
        if (source["description"].text != rule_description || rule.source == rule.group || wanted.erase(rule) > 0)
          continue;
        NEAP_TRY(or_missing(site.ec2("RevokeSecurityGroupIngress", to_parameters(rule))));
      }
    }
  }
  for (const StorageRule& rule : wanted) NEAP_TRY(allow_storage(site, rule));
  return {};
}

Result<> mark_rules(const Site& site, const std::string& group, const Marks& marks) {
  Parameters parameters{{"ResourceId.1", group}};
  add_tags(parameters, "Tag", {{mark::rules, fmt::format("{}/{}", marks.incarnation, marks.digest)}});
  NEAP_TRY(once_visible([&] { return site.ec2("CreateTags", parameters); }));
  return {};
}

Result<std::string> create_storage_rules(const Work& work) { return work.id_of(storage_group_resource); }

Result<> finish_storage_rules(const Work& work, const std::string& storage) {
  const Clients clients = clients_of(work.desired);
  std::set<std::string> sources = clients.own_groups;
  std::set<StorageRule> rules;
  if (const auto inner = work.made.find({kind::security_group, inner_group});
      clients.has_inner_group && inner != work.made.end()) {
    sources.insert(inner->second.id);
    // Lustre's servers call their clients too.
    for (const PortRange& ports : lustre_ranges) {
      if (clients.ports.contains(ports)) rules.insert({inner->second.id, storage, ports});
    }
  }
  for (const std::string& source : sources) {
    for (const PortRange& ports : clients.ports) rules.insert({storage, source, ports});
  }
  NEAP_TRY(mark_rules(work.site, storage, {.incarnation = work.desired.incarnation}));
  NEAP_TRY(set_storage_rules(work.site, std::move(rules)));
  return mark_rules(work.site, storage, work.resource.marks);
}

Result<> remove_storage_rules(const Site& site, const Found& found) {
  NEAP_TRY(mark_rules(site, found.id, {.incarnation = found.marks.incarnation}));
  NEAP_TRY(set_storage_rules(site, {}));
  return or_missing(site.ec2("DeleteTags", {{"ResourceId.1", found.id}, {"Tag.1.Key", mark::rules}}));
}

Result<std::vector<Found>> find_storage_group(const Site& site) {
  std::vector<Found> all;
  std::set<Incarnation> in_use;
  for (Holding& each : NEAP_TRY(held_file_systems(site))) {
    if (const auto marks = split(each.tags[mark::rules], '/'); marks.size() == 2) {
      all.push_back({.key = storage_rules_resource,
                     .id = each.found.id,
                     .marks = {.incarnation = Incarnation(std::string(marks[0])), .digest = std::string(marks[1])}});
      in_use.insert(all.back().marks.incarnation);
    }
    all.push_back(std::move(each.found));
  }
  if (in_use.empty()) return all;
  const auto located = NEAP_TRY(BucketStore(site).list(locator_folder));
  for (Found& found : all) {
    const bool is_finished = in_use.contains(found.marks.incarnation) && !found.marks.digest.empty();
    if (found.nature == Nature::data && is_finished &&
        std::ranges::count(located, locator_key(storage_name(found.key.name))) == 0)
      found.fault = "the store has lost its address";
  }
  return all;
}

Result<std::string> create_storage_group(const Work& work) {
  const std::string name = physical_name(work.desired, work.name());
  Parameters parameters{
      {"GroupName", name}, {"GroupDescription", "The file systems of a neap cluster"}, {"VpcId", work.spec().aws.vpc}};
  add_tag_specifications(parameters, {{"security-group", work.tags()}});
  const auto made = work.site.ec2("CreateSecurityGroup", parameters);
  if (!failed_with(made, {"InvalidGroup.Duplicate"})) return NEAP_TRY(made)["groupId"].text;
  Site::Filters filters = work.site.marked();
  filters["group-name"] = {name};
  std::vector<Xml> listed;
  NEAP_TRY(await("the security group " + name, 1min, [&]() -> Result<bool> {
    listed = NEAP_TRY(work.site.describe("DescribeSecurityGroups", "securityGroupInfo", filters));
    return !listed.empty();
  }));
  return listed[0]["groupId"].text;
}

// FSx makes no file system whose servers could not reach each other.
Result<> finish_storage_group(const Work& work, const std::string& id) {
  for (const PortRange& ports : lustre_ranges) NEAP_TRY(allow_storage(work.site, {id, id, ports}));
  return work.stamp(id);
}

Result<> remove_storage_group(const Site& site, const Found& found) { return security_group_kind.remove(site, found); }

}  // namespace

const Kind storage_group_kind{kind::storage_group,  shared_stage,         find_storage_group,
                              create_storage_group, finish_storage_group, remove_storage_group};
const Kind storage_rules_kind{kind::storage_rules,  holder_stage,         found_by_parent,
                              create_storage_rules, finish_storage_rules, remove_storage_rules};

}  // namespace neap::provider::aws
