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
// One of the groups of that owner.
Group group_owned_by(const Spec& spec, std::string_view owner);
bool has_own_role(const AwsIdentity& identity);

std::string role_arn(const Desired& desired, const Group& group);
std::string profile_arn(const Desired& desired, const Group& group);
std::string iam_path(std::string_view region, const ClusterName& cluster);
// It changes with the template's settings, so a launch can never use outdated ones.
std::string template_name(const Desired& desired, const Group& group);

// neap's own security groups of these nodes.
std::vector<ResourceKey> security_groups_of(const Group& group);

std::vector<Resource> graph_of(const Desired& desired);

}  // namespace neap::provider::aws
