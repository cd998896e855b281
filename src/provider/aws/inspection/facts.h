#pragma once

// What an account says about the things that a file names.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/finding.h"
#include "provider/aws/storage/plan.h"
#include "spec/nodes.h"

namespace neap::provider::aws {

struct SubnetFacts {
  std::string vpc;
  std::string zone;
  std::string range;
  int free_addresses = 0;
  bool gives_public_addresses = false;
  bool is_shared = false;  // by another account, whose endpoints cannot be seen
};

// Of TCP.
struct IngressRule {
  PortRange ports;
  std::vector<std::string> ranges;
  std::vector<std::string> groups;
  bool has_prefix_lists = false;
};

struct FirewallFacts {
  std::vector<IngressRule> rules;
  std::string own_name;  // its logical name, if it is this cluster's
};

struct RouteFacts {
  std::string id;
  std::string vpc;
  bool is_main = false;
  std::vector<std::string> subnets;
  std::string way_out;           // the target of its default route
  bool leads_elsewhere = false;  // to another network, which may have endpoints to share
};

struct EndpointFacts {
  std::string id;
  std::string service;  // "s3"
  bool is_gateway = false;
  bool has_private_dns = false;
  std::vector<std::string> tables;
  std::vector<std::string> groups;
};

// One network interface of a file system that exists already.
struct ServerFacts {
  std::string zone;  // if it serves only that one
  std::vector<std::string> groups;
};

// An error in any of them makes a note of the checks that need it.
struct Facts {
  std::string region;
  Result<std::map<std::string, SubnetFacts>> subnets;
  Result<std::map<std::string, int>> vcpus;                    // by instance type
  Result<std::map<std::string, std::set<std::string>>> zones;  // that offer each instance type
  Result<std::map<std::string, int>> own_addresses;            // that the cluster holds already, by subnet
  std::map<std::string, Result<std::int64_t>> quotas;          // by code
  Result<std::map<std::string, FirewallFacts>> firewalls;      // the VPC's security groups
  Result<std::vector<RouteFacts>> routes;
  Result<std::vector<EndpointFacts>> endpoints;
  std::map<std::string, Result<std::vector<ServerFacts>>> servers;  // by the id that the file gives
};

inline Finding unchecked(std::string_view what, const Error& why) {
  return {"unchecked", Severity::note, fmt::format("neap could not check {}: {}", what, why.cause), why.fix};
}

// "the head node", "the login pool a", "the compute resource q/c".
inline std::string title_of(const Group& group) {
  if (group.role == Role::head) return "the head node";
  const std::string& name = group.name.text();
  return group.role == Role::login ? "the login pool " + name.substr(name.find(':') + 1)
                                   : "the compute resource " + name;
}

// Without those that have no nodes.
inline std::vector<Group> peopled_groups(const Spec& spec) {
  auto groups = groups_of(spec);
  std::erase_if(groups, [](const Group& each) { return each.static_nodes.empty() && each.dynamic_nodes.empty(); });
  return groups;
}

}  // namespace neap::provider::aws
