#include "provider/aws/graph.h"

#include <algorithm>

#include "base/digest.h"
#include "provider/aws/marks.h"
#include "provider/aws/policies.h"

namespace neap::provider::aws {
namespace {

std::string text_of(const Tags& tags) {
  std::string text;
  for (const auto& [key, value] : tags) text += fmt::format("{}:{}={}:{}\n", key.size(), key, value.size(), value);
  return text;
}

std::string template_digest(const Desired& desired, const Group& group) {
  const NodeConfig launched{.machine = {.aws = group.machine.aws}};
  return short_digest(fmt::format("{} {}", digest_of(launched), desired.spec.aws.allows_imds_v1));
}

class Builder {
 public:
  explicit Builder(const Desired& desired) : desired_(desired) {}

  // Once for each key. `settings` is all that the resource is made from, besides the cluster's tags.
  ResourceKey add(ResourceKey key, std::string_view settings, std::vector<ResourceKey> needs = {},
                  OnChange on_change = OnChange::update) {
    if (std::ranges::count(all, key, &Resource::key) > 0) return key;
    const Marks marks{.incarnation = desired_.incarnation,
                      .digest = short_digest(text_of(desired_.spec.aws.tags).append(settings))};
    all.push_back({.key = key, .marks = marks, .on_change = on_change, .needs = std::move(needs)});
    return key;
  }

  std::vector<ResourceKey> add_security_groups(const Group& group) {
    auto keys = security_groups_of(group);
    for (const auto& key : keys) add(key, key.name == inner_group ? "" : group.machine.aws.ssh_from);
    return keys;
  }

  void add_identity(const Group& group) {
    const AwsIdentity& identity = group.machine.aws.identity;
    if (!identity.profile.empty()) return;
    if (!has_own_role(identity)) {
      add({kind::role, owner_of(group)},
          fmt::format("{} {} {}", role_policy(desired_, group), desired_.spec.aws.permissions_boundary,
                      fmt::join(identity.policies, " ")));
    }
    // Made beside the role: taking the role in waits until IAM knows it anyway.
    add({kind::instance_profile, owner_of(group)}, role_arn(desired_, group));
  }

  std::vector<Resource> all;

 private:
  const Desired& desired_;
};

}  // namespace

std::string owner_of(const Group& group) {
  const std::string& name = group.name.text();
  return group.role == Role::compute ? "queue:" + name.substr(0, name.find('/')) : name;
}

Group group_owned_by(const Spec& spec, std::string_view owner) {
  const auto groups = groups_of(spec);
  return groups.at(std::ranges::find(groups, owner, owner_of) - groups.begin());
}

bool has_own_role(const AwsIdentity& identity) { return !identity.role.empty() || !identity.profile.empty(); }

std::string iam_path(std::string_view region, const ClusterName& cluster) {
  return fmt::format("/neap/{}/{}/", region, cluster);
}

static std::string iam_arn(const Desired& desired, std::string_view type, const Group& group) {
  const AwsSettings& aws = desired.spec.aws;
  return fmt::format("arn:{}:iam::{}:{}{}{}", aws.partition, aws.account, type, iam_path(aws.region, desired.spec.name),
                     physical_name(desired, owner_of(group)));
}

std::string role_arn(const Desired& desired, const Group& group) {
  const AwsIdentity& identity = group.machine.aws.identity;
  return has_own_role(identity) ? identity.role : iam_arn(desired, "role", group);
}

std::string profile_arn(const Desired& desired, const Group& group) {
  const std::string& own = group.machine.aws.identity.profile;
  return own.empty() ? iam_arn(desired, "instance-profile", group) : own;
}

std::string template_name(const Desired& desired, const Group& group) {
  return fmt::format("{}-{}", physical_name(desired, group.name.text()), template_digest(desired, group));
}

std::vector<ResourceKey> security_groups_of(const Group& group) {
  const AwsMachine& machine = group.machine.aws;
  if (!machine.own_groups.empty()) return {};
  std::vector<ResourceKey> keys{{kind::security_group, inner_group}};
  if (!machine.ssh_from.empty()) keys.push_back({kind::security_group, owner_of(group)});
  return keys;
}

std::vector<Resource> graph_of(const Desired& desired) {
  const Spec& spec = desired.spec;
  Builder graph(desired);
  graph.add(store_resource, bucket_policy(desired));
  for (const auto& group : groups_of(spec)) {
    const auto security_groups = graph.add_security_groups(group);
    graph.add_identity(group);
    if (group.role != Role::head) {
      graph.add({kind::launch_template, group.name.text()}, template_name(desired, group), security_groups,
                OnChange::replace);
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
  std::vector<ResourceKey> everything;
  everything.reserve(graph.all.size());
  for (const auto& resource : graph.all) everything.push_back(resource.key);
  graph.add(head_resource, digest_of(spec), everything, OnChange::replace);
  return std::move(graph.all);
}

}  // namespace neap::provider::aws
