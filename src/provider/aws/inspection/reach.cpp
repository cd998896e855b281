#include "provider/aws/inspection/reach.h"

#include <algorithm>

#include "base/text.h"
#include "provider/aws/inspection/firewalls.h"

namespace neap::provider::aws {
namespace {

struct Errand {
  std::string service;  // empty for a host that no VPC endpoint serves
  std::string host;
  std::string purpose;
  bool is_vital = false;
};

Errand errand_to(std::string_view url, std::string purpose, const std::string& region) {
  const std::string host(split(url.substr(url.find("//") + 2), '/')[0]);
  const auto labels = split(host, '.');
  const auto at = std::ranges::find(labels, region);
  const bool is_regional = at != labels.begin() && at != labels.end() && host.contains(".amazonaws.com");
  return {is_regional ? std::string(*std::prev(at)) : "", host, std::move(purpose)};
}

std::vector<Errand> errands_of(const Group& group, const std::vector<Endpoint>& endpoints, const std::string& region) {
  std::vector<Errand> errands;
  const Actions& actions = group.machine.actions;
  for (const auto* scripts : {&actions.on_start, &actions.on_configured, &actions.on_updated}) {
    for (const Script& script : *scripts) {
      const bool is_on_the_web = script.digest.empty() && script.source.starts_with("https://");
      errands.push_back(is_on_the_web ? errand_to(script.source, "", region) : Errand{"s3", "S3"});
      errands.back().purpose = title_of(group) + " fetches scripts";
      errands.back().is_vital = errands.back().service == "s3";
    }
  }
  for (const auto& [url, purpose, is_optional] : endpoints) {
    if (!purpose.starts_with("nodes ") && (group.role != Role::head || !purpose.starts_with("the head "))) continue;
    Errand& errand = *errands.insert(errands.begin(), errand_to(url, purpose, region));
    errand.is_vital = errand.service == "ec2" || errand.service == "s3";
  }
  return errands;
}

const RouteFacts* table_of(const std::string& id, const SubnetFacts& subnet, const std::vector<RouteFacts>& tables) {
  const RouteFacts* main = nullptr;
  for (const RouteFacts& table : tables) {
    if (std::ranges::count(table.subnets, id) > 0) return &table;
    if (table.is_main && table.vpc == subnet.vpc) main = &table;
  }
  return main;
}

// Empty if these nodes may well reach the internet.
std::string why_isolated(const Spec& spec, const Group& group, const SubnetFacts& subnet, const RouteFacts& table) {
  if (!group.machine.aws.proxy.empty()) return "";
  if (table.way_out.empty()) return "has no route to the internet";
  const bool has_elastic_ip = group.role == Role::head && (spec.aws.new_elastic_ip || !spec.aws.own_elastic_ip.empty());
  const AwsMachine& machine = group.machine.aws;
  // EC2 gives none to an instance with several interfaces.
  const bool is_public = has_elastic_ip || (machine.efa_cards.size() <= 1 &&
                                            machine.public_address.value_or(subnet.gives_public_addresses));
  if (is_public || !table.way_out.starts_with("igw-")) return "";
  return fmt::format("reaches the internet only from a public address, which {} does not get{}", title_of(group),
                     machine.efa_cards.size() > 1 ? " with an EFA on several cards" : "");
}

struct Whereabout {
  const Group& group;
  const std::string& id;
  const SubnetFacts& subnet;
  const RouteFacts& table;
  std::string isolation;
};

std::optional<Finding> obstacle_to(const Errand& errand, const Whereabout& at, const Facts& facts) {
  // What lies in another account or network cannot be seen from here.
  bool is_certain = errand.is_vital && !at.subnet.is_shared && !at.table.leads_elsewhere;
  const auto finding = [&](std::string_view lack, std::string fix) {
    return Finding{"no_endpoint", is_certain ? Severity::error : Severity::warning,
                   fmt::format("{} {}, and {}; there {}", at.id, at.isolation, lack, errand.purpose), std::move(fix)};
  };
  if (errand.service.empty()) {
    return finding(fmt::format("no VPC endpoint serves {}", errand.host),
                   "unless that host is in your own network, add a NAT gateway or a proxy, or do without it");
  }
  std::optional<Finding> nearest;
  for (const EndpointFacts& endpoint : *facts.endpoints) {
    if (endpoint.service != errand.service) continue;
    if (endpoint.is_gateway) {
      if (std::ranges::count(endpoint.tables, at.table.id) > 0) return std::nullopt;
      nearest = finding(fmt::format("its route table lacks the {} endpoint {}", errand.service, endpoint.id),
                        fmt::format("add the route table {} to that endpoint", at.table.id));
    } else if (!endpoint.has_private_dns) {
      is_certain = false;  // a zone of the site's own may point to it
      nearest = finding(fmt::format("the {} endpoint {} has no private DNS name", errand.service, endpoint.id),
                        "enable its private DNS name, unless your own DNS points to it");
    } else {
      constexpr PortRange https[] = {{443, 443}};
      if (!facts.firewalls || closed_ports(https, endpoint.groups, at.group, at.subnet, *facts.firewalls).empty())
        return std::nullopt;
      nearest = finding(fmt::format("the {} endpoint {} does not admit it on TCP 443", errand.service, endpoint.id),
                        fmt::format("allow TCP 443 from {} in {}", at.subnet.range, endpoint.groups.at(0)));
    }
  }
  if (nearest) return nearest;
  return finding(fmt::format("{} has no {} endpoint", at.subnet.vpc, errand.service),
                 errand.service == "s3"
                     ? fmt::format("make a gateway endpoint for com.amazonaws.{}.s3, with the route table {}",
                                   facts.region, at.table.id)
                     : fmt::format("make an interface endpoint for com.amazonaws.{}.{}, with a private DNS name",
                                   facts.region, errand.service));
}

}  // namespace

std::vector<Finding> check_reach(const Spec& spec, const std::vector<Endpoint>& endpoints, const Facts& facts) {
  if (!facts.subnets) return {};
  if (!facts.routes) return {unchecked("the subnets' routes", facts.routes.error())};
  std::vector<Finding> findings;
  std::set<std::pair<std::string, std::string>> reported;
  for (const Group& group : peopled_groups(spec)) {
    for (const auto& id : group.machine.aws.subnets) {
      const auto subnet = facts.subnets->find(id);
      const RouteFacts* table = subnet == facts.subnets->end() ? nullptr : table_of(id, subnet->second, *facts.routes);
      if (table == nullptr) continue;
      const Whereabout at{group, id, subnet->second, *table, why_isolated(spec, group, subnet->second, *table)};
      if (at.isolation.empty()) continue;
      for (const Errand& errand : errands_of(group, endpoints, facts.region)) {
        if (!facts.endpoints) return {unchecked("the VPC's endpoints", facts.endpoints.error())};
        auto obstacle = obstacle_to(errand, at, facts);
        if (obstacle && reported.emplace(id, errand.service.empty() ? errand.host : errand.service).second)
          findings.push_back(*std::move(obstacle));
      }
    }
  }
  return findings;
}

}  // namespace neap::provider::aws
