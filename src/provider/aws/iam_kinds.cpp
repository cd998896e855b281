// Roles and instance profiles. IAM's lists have no tags, so these are found by their path first.

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "provider/aws/instances.h"
#include "provider/aws/kinds.h"
#include "provider/aws/policies.h"
#include "provider/aws/tagging.h"

namespace neap::provider::aws {
namespace {

constexpr auto inline_policy = "neap";

// IAM names its calls and members after the type: CreateRole, RoleName, Roles.
constexpr std::string_view role = "Role";
constexpr std::string_view profile = "InstanceProfile";

Parameters naming(std::string_view type, const std::string& name) { return {{fmt::format("{}Name", type), name}}; }

Result<std::vector<std::string>> list_texts(const Site& site, std::string_view action, const Parameters& parameters,
                                            std::string_view list, std::string_view member = {}) {
  std::vector<std::string> texts;
  const auto items = site.api->call_for_all(ApiService::iam, action, parameters, list);
  NEAP_TRY(or_missing(items));
  for (const Xml& item : items.value_or(std::vector<Xml>{}))
    texts.push_back(member.empty() ? item.text : item[member].text);
  return texts;
}

Result<std::vector<Found>> find(const Site& site, std::string_view type, std::string_view kind) {
  // A ResourcePrefix may stand before the cluster's own path.
  std::vector<std::string> names;
  for (const Xml& item : NEAP_TRY(site.api->call_for_all(ApiService::iam, fmt::format("List{}s", type),
                                                         {{"MaxItems", "1000"}}, fmt::format("{}s", type)))) {
    if (item["Path"].text.ends_with(iam_path(site.api->region(), site.cluster)))
      names.push_back(item[fmt::format("{}Name", type)].text);
  }
  std::vector<Found> all;
  std::mutex mutex;
  std::vector<Task> tasks;
  tasks.reserve(names.size());
  for (const auto& name : names) {
    tasks.push_back({.run = [&]() -> Result<> {
      const auto reply = site.iam(fmt::format("Get{}", type), naming(type, name));
      auto found = reply ? to_found(site.cluster, kind, name, read_tags((*reply)[type]["Tags"])) : std::nullopt;
      if (found && type == profile && (*reply)[type]["Roles"].children.empty()) found->fault = "it holds no role";
      const std::scoped_lock lock(mutex);
      if (found) all.push_back(*found);
      return or_missing(reply);
    }});
  }
  NEAP_TRY(run_in_parallel(tasks));
  return all;
}

Result<std::string> create(const Work& work, std::string_view type, Parameters parameters) {
  std::string name = iam_name(work.desired, work.name());
  parameters.merge(naming(type, name));
  parameters["Path"] = iam_path(work.spec());
  add_tags(parameters, "Tags.member", work.tags());
  // The name holds this incarnation, so only this cluster can have made it.
  const auto made = work.site.iam(fmt::format("Create{}", type), parameters);
  if (!failed_with(made, {"EntityAlreadyExists"})) NEAP_TRY(made);
  return name;
}

Result<> change(const Site& site, std::string_view action, const Parameters& parameters) {
  NEAP_TRY(once_visible([&] { return site.iam(action, parameters); }));
  return {};
}

// Only those that it has are named: a queue's tag may have a key that IAM would refuse.
Result<> drop_stale_tags(const Work& work, std::string_view type, const std::string& name) {
  const auto stale = stale_keys(work.desired, work.tags());
  if (stale.empty()) return {};
  const Xml present =
      NEAP_TRY(once_visible([&] { return work.site.iam(fmt::format("Get{}", type), naming(type, name)); }));
  std::vector<std::string> keys;
  for (const auto& [key, value] : read_tags(present[type]["Tags"])) {
    if (stale.contains(key)) keys.push_back(key);
  }
  Parameters parameters = naming(type, name);
  add_list(parameters, "TagKeys.member", keys);
  return keys.empty() ? Result<>{} : change(work.site, fmt::format("Untag{}", type), parameters);
}

Result<> stamp(const Work& work, std::string_view type, const std::string& name) {
  if (!work.is_new()) NEAP_TRY(drop_stale_tags(work, type, name));
  Parameters parameters = naming(type, name);
  add_tags(parameters, "Tags.member", work.stamped_tags());
  return change(work.site, fmt::format("Tag{}", type), parameters);
}

Result<std::string> create_role(const Work& work) {
  Parameters parameters{{"AssumeRolePolicyDocument", trust_policy(work.site.api->dns_suffix())}};
  if (const auto& boundary = work.spec().aws.permissions_boundary; !boundary.empty())
    parameters["PermissionsBoundary"] = boundary;
  return create(work, role, parameters);
}

Result<> attach_only(const Site& site, const std::string& name, const std::vector<std::string>& wanted) {
  const auto attached =
      NEAP_TRY(list_texts(site, "ListAttachedRolePolicies", naming(role, name), "AttachedPolicies", "PolicyArn"));
  for (const auto& arn : attached) {
    if (std::ranges::count(wanted, arn) == 0)
      NEAP_TRY(or_missing(site.iam("DetachRolePolicy", {{"RoleName", name}, {"PolicyArn", arn}})));
  }
  for (const auto& arn : wanted) {
    if (std::ranges::count(attached, arn) == 0)
      NEAP_TRY(change(site, "AttachRolePolicy", {{"RoleName", name}, {"PolicyArn", arn}}));
  }
  return {};
}

Result<> update_boundary(const Work& work, const std::string& name) {
  const std::string& boundary = work.spec().aws.permissions_boundary;
  const Xml present = NEAP_TRY(once_visible([&] { return work.site.iam("GetRole", naming(role, name)); }));
  if (present[role]["PermissionsBoundary"]["PermissionsBoundaryArn"].text == boundary) return {};
  if (boundary.empty()) return change(work.site, "DeleteRolePermissionsBoundary", naming(role, name));
  return change(work.site, "PutRolePermissionsBoundary", {{"RoleName", name}, {"PermissionsBoundary", boundary}});
}

Result<> finish_role(const Work& work, const std::string& name) {
  const std::string policy = role_policy(work.desired, work.name());
  const auto policies = managed_policies(work.desired, work.name());
  if (!work.is_new()) NEAP_TRY(update_boundary(work, name));
  NEAP_TRY(change(work.site, "PutRolePolicy",
                  {{"RoleName", name}, {"PolicyName", inline_policy}, {"PolicyDocument", policy}}));
  if (!work.is_new() || !policies.empty()) NEAP_TRY(attach_only(work.site, name, policies));
  return stamp(work, role, name);
}

Result<> take_out(const Site& site, const std::string& profile_name, const std::string& role_name) {
  return or_missing(
      site.iam("RemoveRoleFromInstanceProfile", {{"InstanceProfileName", profile_name}, {"RoleName", role_name}}));
}

// IAM would let them go, and the nodes would lose their credentials.
Result<> require_unused(const Site& site, const Found& found, const std::vector<std::string>& profiles) {
  if (profiles.empty()) return {};
  for (const Xml& instance : NEAP_TRY(describe_instances(site, live_and_marked(site)))) {
    const std::string& arn = instance["iamInstanceProfile"]["arn"].text;
    if (std::ranges::count(profiles, arn.substr(arn.rfind('/') + 1)) > 0)
      return held_by_nodes(fmt::format("the {} {}", found.key.kind, found.id), instance["instanceId"].text);
  }
  return {};
}

Result<> remove_role(const Site& site, const Found& found) {
  const Parameters named = naming(role, found.id);
  const auto holders =
      NEAP_TRY(list_texts(site, "ListInstanceProfilesForRole", named, "InstanceProfiles", "InstanceProfileName"));
  NEAP_TRY(require_unused(site, found, holders));
  NEAP_TRY(or_missing(site.iam("UntagRole", {{"RoleName", found.id}, {"TagKeys.member.1", mark::digest}})));
  for (const auto& holder : holders) NEAP_TRY(take_out(site, holder, found.id));
  for (const auto& policy : NEAP_TRY(list_texts(site, "ListRolePolicies", named, "PolicyNames"))) {
    NEAP_TRY(or_missing(site.iam("DeleteRolePolicy", {{"RoleName", found.id}, {"PolicyName", policy}})));
  }
  NEAP_TRY(attach_only(site, found.id, {}));
  return once_released([&] { return site.iam("DeleteRole", named); });
}

// A profile holds one role at most.
Result<std::string> role_in(const Site& site, const std::string& name) {
  const auto reply = site.iam("GetInstanceProfile", naming(profile, name));
  NEAP_TRY(or_missing(reply));
  return reply ? (*reply)[profile]["Roles"]["member"]["RoleName"].text : "";
}

Result<> finish_profile(const Work& work, const std::string& name) {
  const auto groups = all_groups(work.desired);
  const auto user =
      std::ranges::find(groups, work.resource.key, [](const SpecGroup& each) { return profile_of(each.group); });
  const std::string arn = role_arn(work.desired, user->group);
  const std::string wanted = arn.substr(arn.rfind('/') + 1);
  const Parameters pair{{"InstanceProfileName", name}, {"RoleName", wanted}};
  if (auto added = change(work.site, "AddRoleToInstanceProfile", pair);
      failed_with(added, {"LimitExceeded", "EntityAlreadyExists"})) {
    if (const std::string present = NEAP_TRY(role_in(work.site, name)); present != wanted) {
      NEAP_TRY(take_out(work.site, name, present));
      NEAP_TRY(change(work.site, "AddRoleToInstanceProfile", pair));
    }
  } else {
    NEAP_TRY(added);
  }
  return stamp(work, profile, name);
}

Result<> remove_profile(const Site& site, const Found& found) {
  NEAP_TRY(require_unused(site, found, {found.id}));
  if (const std::string held = NEAP_TRY(role_in(site, found.id)); !held.empty())
    NEAP_TRY(take_out(site, found.id, held));
  return once_released([&] { return site.iam("DeleteInstanceProfile", naming(profile, found.id)); });
}

}  // namespace

const Kind role_kind{kind::role,  shared_stage, [](const Site& site) { return find(site, role, kind::role); },
                     create_role, finish_role,  remove_role};

const Kind instance_profile_kind{kind::instance_profile,
                                 holder_stage,
                                 [](const Site& site) { return find(site, profile, kind::instance_profile); },
                                 [](const Work& work) { return create(work, profile, {}); },
                                 finish_profile,
                                 remove_profile};

}  // namespace neap::provider::aws
