#pragma once

// The resources that a cluster can run jobs without: DNS, load balancers, CloudWatch and the archive. Pure.

#include "provider/resources.h"

namespace neap::provider::aws {

namespace kind {
inline constexpr auto hosted_zone = "hosted-zone";
inline constexpr auto dns_records = "dns-records";  // in a zone of the user's
inline constexpr auto load_balancer = "load-balancer";
inline constexpr auto target_group = "target-group";
inline constexpr auto log_group = "log-group";
inline constexpr auto alarm = "alarm";
inline constexpr auto dashboard = "dashboard";
inline constexpr auto archive = "archive";
}  // namespace kind

std::string log_group_name(const ClusterName& cluster);
// Of neap's own zone, as ParallelCluster has it.
std::string own_domain(const ClusterName& cluster);
// What the names of the cluster's load balancers and target groups start with.
std::string balancer_prefix(const ClusterName& cluster);
std::string balancer_name(const ClusterName& cluster, const Incarnation& incarnation, std::string_view pool_group);
bool faces_internet(const Spec& spec, const Group& pool);

// They need the head and the resources around it, and nothing needs them.
std::vector<Resource> service_resources(const Desired& desired);

}  // namespace neap::provider::aws
