#include "provider/aws/inspection/firewalls.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"
#include "protocol/layout.h"
#include "provider/aws/graph.h"

namespace neap::provider::aws {
namespace {

using Span = std::pair<std::uint64_t, std::uint64_t>;  // of addresses; the second is past the end

Span span_of(const std::string& cidr) {
  const auto parts = split(cidr, '/');
  in_addr address{};
  if (parts.size() != 2 || inet_pton(AF_INET, std::string(parts[0]).c_str(), &address) != 1) return {};
  const std::uint64_t size = std::uint64_t{1}
                             << (32 - std::clamp<std::int64_t>(parse_integer(parts[1]).value_or(32), 0, 32));
  const std::uint64_t first = ntohl(address.s_addr) / size * size;
  return {first, first + size};
}

bool is_covered(Span wanted, std::vector<Span> spans) {
  std::ranges::sort(spans);
  for (const auto& [first, end] : spans) {
    if (first <= wanted.first) wanted.first = std::max(wanted.first, end);
  }
  return wanted.first >= wanted.second;
}

std::set<std::string> memberships_of(const Group& group, const std::map<std::string, FirewallFacts>& firewalls) {
  const AwsMachine& machine = group.machine.aws;
  std::set<std::string> ids(machine.own_groups.begin(), machine.own_groups.end());
  ids.insert(machine.extra_groups.begin(), machine.extra_groups.end());
  const auto keys = security_groups_of(group);
  for (const auto& [id, firewall] : firewalls) {
    if (std::ranges::count(keys, firewall.own_name, &ResourceKey::name) > 0) ids.insert(id);
  }
  return ids;
}

std::vector<PortRange> ports_of(const Mount& mount) {
  if (mount.kind == "fsx_lustre" || mount.kind == "file_cache") return {lustre_ranges.begin(), lustre_ranges.end()};
  return {{2049, 2049}};
}

}  // namespace

std::string closed_ports(std::span<const PortRange> wanted, const std::vector<std::string>& servers, const Group& group,
                         const SubnetFacts& subnet, const std::map<std::string, FirewallFacts>& firewalls) {
  const auto members = memberships_of(group, firewalls);
  const auto may_be_open = [&](int port) {
    std::vector<Span> admitted;
    for (const auto& id : servers) {
      // `up` opens those that the cluster itself has made.
      if (!firewalls.contains(id) || !firewalls.at(id).own_name.empty()) return true;
      for (const IngressRule& rule : firewalls.at(id).rules) {
        if (port < rule.ports.first || port > rule.ports.last) continue;
        if (rule.has_prefix_lists || std::ranges::find_first_of(rule.groups, members) != rule.groups.end()) return true;
        std::ranges::transform(rule.ranges, std::back_inserter(admitted), span_of);
      }
    }
    return servers.empty() || is_covered(span_of(subnet.range), admitted);
  };
  std::vector<std::string> closed;
  for (const auto& [first, last] : wanted) {
    for (int port = first; port <= last; ++port) {
      if (may_be_open(port)) continue;
      closed.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
      break;
    }
  }
  return fmt::format("{}", fmt::join(closed, ", "));
}

std::vector<Finding> check_storage_ports(const Spec& spec, const Facts& facts) {
  if (facts.servers.empty() || !facts.subnets) return {};
  if (!facts.firewalls) return {unchecked("the file systems' security groups", facts.firewalls.error())};
  const auto groups = peopled_groups(spec);
  const auto first_obstacle = [&](const Mount& mount, const ServerFacts& server) -> std::optional<Finding> {
    for (const Group& group : groups) {
      if (!mount.groups.empty() && std::ranges::count(mount.groups, group.name.text()) == 0) continue;
      for (const auto& id : group.machine.aws.subnets) {
        const auto subnet = facts.subnets->find(id);
        if (subnet == facts.subnets->end() || (!server.zone.empty() && server.zone != subnet->second.zone)) continue;
        const std::string closed =
            closed_ports(ports_of(mount), server.groups, group, subnet->second, *facts.firewalls);
        if (closed.empty()) continue;
        return Finding{
            "port_blocked", Severity::error,
            fmt::format("{} cannot be mounted at {}: its security groups ({}) do not admit {} on TCP {}",
                        mount.aws.existing, mount.path, fmt::join(server.groups, ", "), title_of(group), closed),
            fmt::format("allow TCP {} from {} in {}; or add a group that it admits to the nodes' "
                        "AdditionalSecurityGroups",
                        closed, subnet->second.range, server.groups.at(0))};
      }
    }
    return std::nullopt;
  };
  std::vector<Finding> findings;
  for (const Mount& mount : spec.mounts) {
    const auto servers = facts.servers.find(mount.aws.existing);
    if (servers == facts.servers.end()) continue;
    if (!servers->second) {
      findings.push_back(unchecked("the security groups of " + mount.aws.existing, servers->second.error()));
      continue;
    }
    for (const ServerFacts& server : *servers->second) {
      auto obstacle = first_obstacle(mount, server);
      if (!obstacle) continue;
      findings.push_back(*std::move(obstacle));
      break;
    }
  }
  return findings;
}

std::int64_t count_security_groups(const Group& group) {
  const AwsMachine& machine = group.machine.aws;
  return std::ssize(security_groups_of(group)) + std::ssize(machine.own_groups) + std::ssize(machine.extra_groups);
}

std::vector<Finding> check_group_counts(const Spec& spec, const Facts& facts) {
  const auto quota = facts.quotas.find(groups_quota);
  if (quota == facts.quotas.end()) return {};
  if (!quota->second) return {unchecked("how many security groups an interface may have", quota->second.error())};
  std::vector<Finding> findings;
  for (const Group& group : peopled_groups(spec)) {
    if (count_security_groups(group) <= *quota->second) continue;
    findings.push_back(
        {"too_many_groups", Severity::error,
         fmt::format("{} would have {} security groups, {} of them neap's, and the account allows {}", title_of(group),
                     count_security_groups(group), security_groups_of(group).size(), *quota->second),
         fmt::format("merge some of yours, or ask for more of the VPC quota {} in Service Quotas", groups_quota)});
  }
  return findings;
}

std::vector<Finding> check_head_ports(const Spec& spec, const Facts& facts) {
  const AwsMachine& head = spec.head.aws;
  std::vector<std::string> servers = head.own_groups;
  servers.insert(servers.end(), head.extra_groups.begin(), head.extra_groups.end());
  std::vector<PortRange> ports{{layout::slurmctld_port, layout::slurmctld_port},
                               {layout::controller_port, layout::controller_port}};
  if (!spec.aws.home_on_efs) ports.insert(ports.begin(), {2049, 2049});
  std::vector<Finding> findings;
  for (const Group& group : peopled_groups(spec)) {
    const AwsMachine& machine = group.machine.aws;
    if (group.role == Role::head || head.own_groups.empty() || !facts.subnets) continue;
    if (!facts.firewalls) return {unchecked("the head node's security groups", facts.firewalls.error())};
    for (const auto& id : machine.subnets) {
      if (!facts.subnets->contains(id)) continue;
      const SubnetFacts& subnet = facts.subnets->at(id);
      const std::string closed = closed_ports(ports, servers, group, subnet, *facts.firewalls);
      if (closed.empty()) continue;
      return {{"port_blocked", Severity::error,
               fmt::format("the head node's security groups ({}) do not admit {} on TCP {}, so those nodes cannot join",
                           fmt::join(servers, ", "), title_of(group), closed),
               fmt::format("allow all traffic from {} in {}, or give these nodes a group that it admits", subnet.range,
                           servers.at(0))}};
    }
  }
  return findings;
}

}  // namespace neap::provider::aws
