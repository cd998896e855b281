#include "provider/aws/graph.h"

#include <algorithm>

#include "base/digest.h"
#include "provider/aws/capacity/launch.h"
#include "provider/aws/marks.h"
#include "provider/aws/policies.h"
#include "provider/aws/services/graph.h"
#include "provider/aws/storage/plan.h"

namespace neap::provider::aws {
namespace {

std::string text_of(const Tags& tags) {
  std::string text;
  for (const auto& [key, value] : tags) text += fmt::format("{}:{}={}:{}\n", key.size(), key, value.size(), value);
  return text;
}

// The tags of a group's nodes. While the specs disagree about them it holds both, so the end of an update is one more
// change: that reaches the nodes which the controller launched before it had heard of the new ones.
std::string node_tags(const std::vector<SpecGroup>& groups, const GroupName& name) {
  std::vector<std::string> texts;
  for (const auto& [spec, group] : groups) {
    if (group.name == name) texts.push_back(text_of(group.machine.aws.tags));
  }
  if (texts.front() == texts.back()) texts.resize(1);
  return fmt::format("{}", fmt::join(texts, "\n"));
}

class Builder {
 public:
  explicit Builder(const Desired& desired) : desired_(desired) {}

  bool has(const ResourceKey& key) const { return std::ranges::count(all, key, &Resource::key) > 0; }

  // The first call for a key counts. `settings` is all that the resource is made from, besides the cluster's tags.
  ResourceKey add(ResourceKey key, std::string_view settings, std::vector<ResourceKey> needs = {}) {
    if (has(key)) return key;
    const Marks marks{.incarnation = desired_.incarnation,
                      .digest = short_digest(text_of(desired_.spec.aws.tags).append(settings))};
    all.push_back({.key = key, .marks = marks, .needs = std::move(needs)});
    return key;
  }

  // Only a change of `fixed`, or of the incarnation, replaces it.
  void add_replaceable(const ResourceKey& key, std::string_view fixed, std::string_view settings,
                       std::vector<ResourceKey> needs) {
    if (has(key)) return;
    add(key, settings, std::move(needs));
    all.back().on_change = OnChange::replace;
    all.back().marks.digest = split_digest(fixed, all.back().marks.digest);
  }

  std::vector<ResourceKey> add_security_groups(const Group& group) {
    auto keys = security_groups_of(group);
    for (const auto& key : keys) add(key, key.name == inner_group ? inner_rules_ : group.machine.aws.ssh_from);
    return keys;
  }

  void add_identity(const Group& group) {
    const AwsIdentity& identity = group.machine.aws.identity;
    if (!identity.profile.empty()) return;
    if (const ResourceKey role{kind::role, owner_of(group)}; !has_own_role(identity) && !has(role)) {
      add(role, fmt::format("{} {} {}", role_policy(desired_, role.name), desired_.spec.aws.permissions_boundary,
                            fmt::join(managed_policies(desired_, role.name), " ")));
    }
    // Made beside the role: taking the role in waits until IAM knows it anyway.
    add(profile_of(group), role_arn(desired_, group));
  }

  std::vector<Resource> all;

 private:
  const Desired& desired_;
  const std::string inner_rules_ = uses_efa(desired_) ? "efa" : "";
};

}  // namespace

std::string owner_of(const Group& group) {
  const std::string& name = group.name.text();
  return group.role == Role::compute ? "queue:" + name.substr(0, name.find('/')) : name;
}

std::vector<SpecGroup> all_groups(const Desired& desired) {
  std::vector<SpecGroup> all;
  for (auto& group : groups_of(desired.spec)) all.push_back({&desired.spec, std::move(group)});
  if (!desired.other) return all;
  for (auto& group : groups_of(*desired.other)) {
    if (group.role != Role::head) all.push_back({&*desired.other, std::move(group)});
  }
  return all;
}

Group head_of(const Spec& spec) { return {.name = head_group, .role = Role::head, .machine = spec.head}; }

// A profile holds one role.
ResourceKey profile_of(const Group& group) {
  const std::string& own = group.machine.aws.identity.role;
  return {kind::instance_profile,
          own.empty() ? owner_of(group) : fmt::format("{}@{}", owner_of(group), short_digest(own))};
}

ResourceKey template_of(const SpecGroup& each) {
  const AwsMachine& machine = each.group.machine.aws;
  // What the template itself says. The rest comes with each launch.
  const NodeConfig launched{.machine = {.aws = {.image = machine.image,
                                                .root_device = machine.root_device,
                                                .root = machine.root,
                                                .own_groups = machine.own_groups,
                                                .extra_groups = machine.extra_groups,
                                                .public_address = machine.public_address,
                                                .key_pair = machine.key_pair}},
                            .allows_imds_v1 = each.spec->aws.allows_imds_v1};
  const std::string settings = fmt::format("{} {} {} {}", digest_of(launched), profile_of(each.group).name,
                                           machine.identity.profile, security_groups_of(each.group).size());
  return {kind::launch_template,
          fmt::format("{}@{}", each.group.name, short_digest(settings + capacity_settings(machine)))};
}

bool has_own_role(const AwsIdentity& identity) { return !identity.role.empty() || !identity.profile.empty(); }

std::string iam_path(std::string_view region, const ClusterName& cluster) {
  return fmt::format("/neap/{}/{}/", region, cluster);
}

std::string iam_path(const Spec& spec) { return spec.aws.iam_path_prefix + iam_path(spec.aws.region, spec.name); }

std::string iam_name(const Desired& desired, std::string_view name) {
  constexpr std::size_t longest = 64;
  const std::string& prefix = desired.spec.aws.iam_name_prefix;
  const std::string own = physical_name(desired, name);
  // Its end is what makes it unique.
  return prefix + own.substr(own.size() - std::min(own.size(), longest - prefix.size()));
}

static std::string iam_arn(const Desired& desired, std::string_view type, std::string_view name) {
  const AwsSettings& aws = desired.spec.aws;
  return fmt::format("arn:{}:iam::{}:{}{}{}", aws.partition, aws.account, type, iam_path(desired.spec),
                     iam_name(desired, name));
}

std::string role_arn(const Desired& desired, const Group& group) {
  const AwsIdentity& identity = group.machine.aws.identity;
  return has_own_role(identity) ? identity.role : iam_arn(desired, "role", owner_of(group));
}

std::string profile_arn(const Desired& desired, const Group& group) {
  const std::string& own = group.machine.aws.identity.profile;
  return own.empty() ? iam_arn(desired, "instance-profile", profile_of(group).name) : own;
}

std::string template_name(const Desired& desired, const SpecGroup& each) {
  return physical_name(desired, template_of(each).name);
}

std::vector<Group> groups_in_role(const Desired& desired, std::string_view owner) {
  std::vector<Group> groups;
  for (auto& [spec, group] : all_groups(desired)) {
    if (owner_of(group) == owner && !has_own_role(group.machine.aws.identity)) groups.push_back(std::move(group));
  }
  return groups;
}

std::vector<std::string> managed_policies(const Desired& desired, std::string_view owner) {
  std::vector<std::string> policies;
  for (const auto& group : groups_in_role(desired, owner)) {
    for (const auto& policy : group.machine.aws.identity.policies) {
      if (std::ranges::count(policies, policy) == 0) policies.push_back(policy);
    }
  }
  return policies;
}

std::vector<ResourceKey> security_groups_of(const Group& group) {
  const AwsMachine& machine = group.machine.aws;
  if (!machine.own_groups.empty()) return {};
  std::vector<ResourceKey> keys{{kind::security_group, inner_group}};
  if (!machine.ssh_from.empty()) keys.push_back({kind::security_group, owner_of(group)});
  return keys;
}

bool uses_efa(const Desired& desired) {
  return std::ranges::any_of(all_groups(desired), [](const SpecGroup& each) { return each.group.machine.aws.efa; });
}

std::vector<Resource> graph_of(const Desired& desired) {
  const Spec& spec = desired.spec;
  Builder graph(desired);
  graph.add(store_resource, bucket_policy(desired));
  const auto groups = all_groups(desired);
  for (const auto& each : groups) {
    const Group& group = each.group;
    const auto security_groups = graph.add_security_groups(group);
    graph.add_identity(group);
    if (group.machine.aws.new_placement_group) graph.add(placement_group_of(group), "");
    if (group.role != Role::head) {
      graph.add_replaceable(template_of(each), "template", node_tags(groups, group.name), security_groups);
      continue;
    }
    const AwsMachine& head = group.machine.aws;
    const auto interface = graph.add({kind::interface, "head"},
                                     fmt::format("{} {} {}", fmt::join(head.own_groups, ","),
                                                 fmt::join(head.extra_groups, ","), spec.aws.own_elastic_ip),
                                     security_groups);
    if (spec.aws.new_elastic_ip) graph.add({kind::address, "head"}, "", {interface});
  }
  graph.add(volume_resource, "");
  std::ranges::move(storage_resources(desired, text_of(spec.aws.tags)), std::back_inserter(graph.all));
  std::vector<ResourceKey> everything;
  everything.reserve(graph.all.size());
  for (const auto& resource : graph.all) everything.push_back(resource.key);
  graph.add_replaceable(head_resource, head_digest(spec), text_of(spec.head.aws.tags), everything);
  if (auto attachments = attachments_of(desired)) graph.all.push_back(*std::move(attachments));
  // After the head, which needs none of them to boot.
  std::ranges::move(service_resources(desired), std::back_inserter(graph.all));
  return std::move(graph.all);
}

}  // namespace neap::provider::aws
