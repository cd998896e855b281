#pragma once

// Which resources a spec needs. Pure.

#include "provider/resources.h"

namespace neap::provider::aws {

namespace kind {
inline constexpr auto store = "store";
inline constexpr auto security_group = "security-group";
inline constexpr auto role = "role";
inline constexpr auto instance_profile = "instance-profile";
inline constexpr auto launch_template = "launch-template";
inline constexpr auto interface = "network-interface";
inline constexpr auto volume = "volume";
inline constexpr auto address = "elastic-ip";
inline constexpr auto instance = "instance";
}  // namespace kind

// The security group within which nodes reach each other.
inline constexpr auto inner_group = "cluster";

// The nodes that share a role and an SSH rule: "head", "login:<pool>" or "queue:<name>".
std::string owner_of(const Group& group);
bool has_own_role(const AwsIdentity& identity);

// A group, and the spec that it is from.
struct SpecGroup {
  const Spec* spec = nullptr;
  Group group;
};

// The groups of `spec`, the head first; then those of `other` but for its head. Where two differ, the first counts.
std::vector<SpecGroup> all_groups(const Desired& desired);
Group head_of(const Spec& spec);

// The logical names of a group's resources. They hold whatever cannot change under running nodes, so that a group's
// old and new nodes can each have their own.
ResourceKey profile_of(const Group& group);
ResourceKey template_of(const SpecGroup& each);
// neap's own security groups of these nodes.
std::vector<ResourceKey> security_groups_of(const Group& group);

std::string role_arn(const Desired& desired, const Group& group);
std::string profile_arn(const Desired& desired, const Group& group);
std::string iam_path(std::string_view region, const ClusterName& cluster);
// With the file's ResourcePrefix.
std::string iam_path(const Spec& spec);
std::string iam_name(const Desired& desired, std::string_view name);
std::string template_name(const Desired& desired, const SpecGroup& each);

// The groups whose nodes have the role that neap makes for `owner`.
std::vector<Group> groups_in_role(const Desired& desired, std::string_view owner);
std::vector<std::string> managed_policies(const Desired& desired, std::string_view owner);

bool uses_efa(const Desired& desired);

std::vector<Resource> graph_of(const Desired& desired);

}  // namespace neap::provider::aws
