#include "provider/gcp/client/api.h"
#include "provider/gcp/graph.h"

namespace neap::provider::gcp {
namespace {

std::string global(const Spec& spec, std::string_view collection) {
  return fmt::format("projects/{}/global/{}", spec.gcp.project, collection);
}

std::string regional(const Spec& spec, std::string_view region, std::string_view collection) {
  return fmt::format("projects/{}/regions/{}/{}", spec.gcp.project, region, collection);
}

void add_unchanging(Graph& graph, Part part) {
  part.fixed = part.body;
  graph.add(std::move(part));
}

Part subnet_part(const Spec& spec, const GcpSubnet& subnet, const std::string& network) {
  Value::List secondary;
  for (const auto& [name, range] : subnet.secondary_ranges)
    secondary.push_back(object({{"rangeName", name}, {"ipCidrRange", range}}));
  return {.key = {kind::subnetwork, fmt::format("{}@{}", subnet.name, subnet.region)},
          .collection = regional(spec, subnet.region, "subnetworks"),
          .name = subnet.name,
          .body = object({{"network", network},
                          {"ipCidrRange", subnet.range},
                          {"privateIpGoogleAccess", subnet.private_access},
                          {"logConfig", only_if(subnet.flow_logs, object({{"enable", true}}))},
                          {"secondaryIpRanges", secondary}})};
}

// The names are neap's own, so what a Toolkit deployment has left of these is in nobody's way.
void add_nat(Graph& graph, const Spec& spec, const GcpNetwork& network, const std::string& region,
             const std::string& link) {
  const std::string name = fmt::format("{}@{}", network.name, region);
  std::vector<std::string> addresses;
  for (int i = 0; i < network.nat_addresses; ++i) {
    const std::string own = fmt::format("nat-{}:{}", i, name);
    Part address{.key = {kind::address, own},
                 .collection = regional(spec, region, "addresses"),
                 .name = physical_name(spec.name, own),
                 .body = object({{"addressType", "EXTERNAL"}})};
    addresses.push_back(address.link());
    graph.add(std::move(address));
  }
  const Value nat = object({{"name", "cloud-nat-" + region},
                            {"natIpAllocateOption", addresses.empty() ? "AUTO_ONLY" : "MANUAL_ONLY"},
                            {"natIps", addresses},
                            {"sourceSubnetworkIpRangesToNat", "ALL_SUBNETWORKS_ALL_IP_RANGES"}});
  graph.add({.key = {kind::router, name},
             .collection = regional(spec, region, "routers"),
             .name = physical_name(spec.name, name),
             .body = object({{"network", link}, {"nats", list_of(nat)}})});
}

// By the links of subnetworks.
struct Subnets {
  Labels networks;
  Labels ranges;
};

std::vector<std::string> replaced(std::vector<std::string> texts, const Labels& by) {
  for (auto& text : texts) {
    if (const auto found = by.find(text); found != by.end()) text = found->second;
  }
  return texts;
}

void add_network(Graph& graph, const Spec& spec, const GcpNetwork& network, Subnets& subnets) {
  const Part made{.key = {kind::network, network.name},
                  .collection = global(spec, "networks"),
                  .name = network.name,
                  .body = object({{"autoCreateSubnetworks", false},
                                  {"mtu", unless_zero(network.mtu)},
                                  {"routingConfig", object({{"routingMode", network.routing_mode}})},
                                  {"networkProfile", network.profile}})};
  add_unchanging(graph, made);
  for (const GcpSubnet& subnet : network.subnets) {
    const Part part = subnet_part(spec, subnet, made.link());
    subnets.networks[part.link()] = made.link();
    subnets.ranges[part.link()] = subnet.range;
    add_unchanging(graph, part);
    if (network.has_nat) add_nat(graph, spec, network, subnet.region, made.link());
  }
}

Part firewall_part(const Spec& spec, const GcpFirewall& rule, const Subnets& subnets) {
  const std::string network = replaced({rule.network}, subnets.networks)[0];
  Value::List ports;
  for (const auto& each : rule.ports) ports.push_back(object({{"IPProtocol", each.protocol}, {"ports", each.ports}}));
  const Value logging = object({{"enable", !rule.log_metadata.empty()}, {"metadata", rule.log_metadata}});
  const Value fixed = object({{"network", network}, {"direction", rule.is_egress ? "EGRESS" : "INGRESS"}});
  // With the empty lists too, so that a patch clears them.
  return {.key = {kind::firewall, rule.name},
          .collection = global(spec, "firewalls"),
          .name = rule.name,
          .body = fixed.with(Value::Members{{rule.denies ? "denied" : "allowed", ports},
                                            {"priority", rule.priority},
                                            {"sourceRanges", replaced(rule.source_ranges, subnets.ranges)},
                                            {"destinationRanges", replaced(rule.destination_ranges, subnets.ranges)},
                                            {"sourceTags", rule.source_tags},
                                            {"targetTags", rule.target_tags},
                                            {"sourceServiceAccounts", rule.source_accounts},
                                            {"targetServiceAccounts", rule.target_accounts},
                                            {"logConfig", logging}}),
          .fixed = Value::List{fixed, rule.denies},
          .on_change = OnChange::replace};
}

}  // namespace

void add_networks(Graph& graph, const Spec& spec) {
  Subnets subnets{spec.gcp.networks_of, spec.gcp.ranges_of};
  for (const GcpNetwork& network : spec.gcp.networks) add_network(graph, spec, network, subnets);
  for (const GcpFirewall& rule : spec.gcp.firewalls) graph.add(firewall_part(spec, rule, subnets));
  for (const GcpPeering& peering : spec.gcp.peerings) {
    const std::string name = last_part(peering.network);
    add_unchanging(graph, {.key = {kind::peering, name},
                           .collection = global(spec, "addresses"),
                           .name = physical_name(spec.name, name),
                           .body = object({{"addressType", "INTERNAL"},
                                           {"purpose", "VPC_PEERING"},
                                           {"network", peering.network},
                                           {"address", peering.address},
                                           {"prefixLength", peering.prefix_length}})});
  }
}

}  // namespace neap::provider::gcp
