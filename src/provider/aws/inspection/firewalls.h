#pragma once

// Whether security groups let a cluster's nodes reach their file systems. Pure.

#include <span>

#include "provider/aws/inspection/facts.h"

namespace neap::provider::aws {

// Of the ports that are `wanted`, those on which a server with the security groups `servers` certainly does not admit
// all nodes of `group` in `subnet`, as "988, 1018-1023". Empty if there are none.
std::string closed_ports(std::span<const PortRange> wanted, const std::vector<std::string>& servers, const Group& group,
                         const SubnetFacts& subnet, const std::map<std::string, FirewallFacts>& firewalls);

// Of the file systems that exist already.
std::vector<Finding> check_storage_ports(const Spec& spec, const Facts& facts);
// Where the file puts its own security groups in place of neap's.
std::vector<Finding> check_head_ports(const Spec& spec, const Facts& facts);

// Of the security groups on one interface.
inline constexpr auto groups_quota = "L-2AFB9258";
inline constexpr std::int64_t usual_most_groups = 5;
std::int64_t count_security_groups(const Group& group);
std::vector<Finding> check_group_counts(const Spec& spec, const Facts& facts);

}  // namespace neap::provider::aws
