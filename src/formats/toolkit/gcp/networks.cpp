#include "formats/toolkit/gcp/networks.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "formats/toolkit/gcp/fates.h"
#include "formats/toolkit/gcp/firewalls.h"
#include "formats/toolkit/gcp/names.h"
#include "formats/toolkit/gcp/ranges.h"

namespace neap::formats::toolkit {
namespace {

constexpr int most_interfaces = 16;
constexpr int largest_mtu = 8896;
constexpr std::string_view peering_range = "the name of the range of ";

Value text(std::string_view content) { return Value::of_text(std::string(content)); }

// The field, or else the deployment's name with that ending.
std::string name_of(const Fields& record, std::string_view key, const Fields& inputs, std::string_view ending) {
  const std::string given = read_id(record, key);
  return given.empty() ? fmt::format("{}{}", inputs.text("deployment_name").value_or(""), ending) : given;
}

Range range_or(const Fields& record, std::string_view key, std::string_view otherwise) {
  return read_range(record, key).value_or(parse_range(otherwise).value_or(Range{}));
}

std::string cut(RangeCutter& cutter, int new_bits, const Fields& record, std::string_view key) {
  if (const auto part = cutter.cut(new_bits)) return part->text();
  record.report().error(record.position(key),
                        {"bad_value", fmt::format("the network's range has no room for what {} asks", record.path(key)),
                         "widen the range, or ask for fewer subnetworks; each needs at least a /29"});
  return {};
}

std::string link_to(const GcpNetwork& network, const Fields& inputs) {
  return fmt::format("{}/{}", networks_in(read_id(inputs, "project_id")), network.name);
}

std::string link_to(const GcpSubnet& subnet, const Fields& inputs) {
  return fmt::format("{}/{}", subnetworks_in(read_id(inputs, "project_id"), subnet.region), subnet.name);
}

Value::Map network_outputs(const std::string& link) {
  return {
      {"network_name", text(split(link, '/').back())}, {"network_id", text(link)}, {"network_self_link", text(link)}};
}

Value::Map subnetwork_outputs(const std::string& link, const Value& range, const Value& network) {
  const Value name = text(split(link, '/').back());
  const Value record = Value::of_map({{"name", name},
                                      {"id", text(link)},
                                      {"self_link", text(link)},
                                      {"ip_cidr_range", range},
                                      {"network", network},
                                      {"project", text(part_of(link, "projects"))},
                                      {"region", text(part_of(link, "regions"))},
                                      {"gateway_address", Value::unknown("the gateway of " + excerpt(link))}});
  return {{"subnetwork", record},
          {"subnetwork_name", name},
          {"subnetwork_self_link", text(link)},
          {"subnetwork_address", range}};
}

// An item of additional_networks.
Value interface_on(const std::string& subnetwork, const Value& nic_type, Value::Map fields = {}) {
  fields["subnetwork"] = text(subnetwork);
  fields.emplace("nic_type", nic_type);
  return Value::of_map(std::move(fields));
}

GcpNetwork network_of(const Fields& inputs, std::string_view name, std::string_view routing) {
  const bool has_nat =
      inputs.flag("enable_cloud_nat").value_or(true) && inputs.flag("enable_cloud_router").value_or(true);
  const int addresses = has_nat ? inputs.integer("ips_per_nat", 0, 300).value_or(2) : 0;
  return {.name = legal_name(name),
          .mtu = inputs.integer("mtu", 1300, largest_mtu).value_or(largest_mtu),
          .routing_mode = inputs.choice("network_routing_mode", "GLOBAL REGIONAL").value_or(std::string(routing)),
          .profile = read_link(inputs, "network_profile",
                               fmt::format("projects/{}/global/networkProfiles", read_id(inputs, "project_id"))),
          .has_nat = addresses > 0,
          .nat_addresses = addresses};
}

// False if its name is taken.
bool add_network(const GcpNetwork& network, const Fields& inputs, std::string_view key, GcpSite& site) {
  if (!claim("network", network.name, inputs, key, site)) return false;
  for (const GcpSubnet& subnet : network.subnets)
    claim("subnetwork", fmt::format("{}/{}", subnet.region, subnet.name), inputs, "subnetwork_name", site);
  site.settings.networks.push_back(network);
  return true;
}

Value::Map outputs_of_new(const GcpNetwork& network, const Fields& inputs) {
  Value::Map outputs = network_outputs(link_to(network, inputs));
  Value::Map subnetworks;
  for (const GcpSubnet& subnet : network.subnets) {
    const Value::Map own = subnetwork_outputs(link_to(subnet, inputs), text(subnet.range), outputs["network_id"]);
    subnetworks[fmt::format("{}/{}", subnet.region, subnet.name)] = own.at("subnetwork");
    outputs.insert(own.begin(), own.end());  // the first one's stay
  }
  outputs["subnetworks"] = Value::of_map(std::move(subnetworks));
  return outputs;
}

GcpSubnet read_subnet(const Fields& record, const Fields& inputs, RangeCutter& cutter) {
  constexpr std::string_view honoured =
      "subnet_name subnet_region subnet_ip new_bits subnet_private_access subnet_flow_logs";
  constexpr std::string_view others =
      "ipv6_access_type private_ipv6_google_access purpose role stack_type subnet_flow_logs_filter "
      "subnet_flow_logs_interval subnet_flow_logs_metadata subnet_flow_logs_metadata_fields subnet_flow_logs_sampling";
  record.expect_among(words_of(fmt::format("description {} {}", honoured, others)));
  if (record.has("description")) record.needless("description", marks_in_descriptions);
  for (const auto key : words_of(others)) {
    if (const Value value = record.value()[key]; !asks_for_nothing(value) && value.text() != "IPV4_ONLY")
      record.unsupported(key, "neap makes only plain IPv4 subnetworks", "make it yourself and use pre-existing-vpc");
  }
  GcpSubnet subnet{.name = legal_name(record.required_text("subnet_name").value_or("")),
                   .region = record.has("subnet_region") ? read_id(record, "subnet_region") : read_id(inputs, "region"),
                   .private_access = record.flag("subnet_private_access").value_or(false),
                   .flow_logs = record.flag("subnet_flow_logs").value_or(false)};
  if (const auto bits = record.integer("new_bits"); bits && !record.has("subnet_ip")) {
    subnet.range = cut(cutter, *bits, record, "new_bits");
  } else if (record.required_text("subnet_ip")) {
    subnet.range = range_or(record, "subnet_ip", "").text();
  }
  return subnet;
}

void add_secondary_ranges(const Fields& inputs, GcpNetwork& network) {
  const auto add = [&](const std::string& name, const Fields& owner, std::string_view key) {
    const auto subnet = std::ranges::find(network.subnets, legal_name(name), &GcpSubnet::name);
    if (subnet == network.subnets.end()) {
      return owner.report().error(
          owner.position(key), {"bad_reference", fmt::format("{} has no subnetwork {}", inputs.label(), excerpt(name)),
                                "name one of its subnetworks"});
    }
    for (const Fields& range : owner.records(key)) {
      range.expect_only({"range_name", "ip_cidr_range"});
      if (const auto range_name = range.required_text("range_name"); range_name && range.required_text("ip_cidr_range"))
        subnet->secondary_ranges[legal_name(*range_name)] = range_or(range, "ip_cidr_range", "").text();
    }
  };
  const Fields by_name = inputs.section("secondary_ranges");
  for (const auto& entry : by_name.value().entries()) add(entry.first, by_name, entry.first);
  for (const Fields& each : inputs.records("secondary_ranges_list")) {
    if (const auto name = each.required_text("subnetwork_name")) add(*name, each, "ranges");
  }
}

GcpSubnet primary_subnet(const Fields& inputs, std::string_view name, std::string range) {
  return {.name = legal_name(name),
          .region = read_id(inputs, "region"),
          .range = std::move(range),
          .private_access = inputs.flag("subnetwork_private_access").value_or(true)};
}

}  // namespace

Value::Map add_vpc(const Fields& inputs, GcpSite& site) {
  GcpNetwork network = network_of(inputs, name_of(inputs, "network_name", inputs, "-net"), "GLOBAL");
  const Range whole = range_or(inputs, "network_address_range", "10.0.0.0/9");
  RangeCutter cutter(whole);
  for (const Fields& record : inputs.records("subnetworks"))
    network.subnets.push_back(read_subnet(record, inputs, cutter));
  if (network.subnets.empty()) {
    constexpr auto size = "default_primary_subnetwork_size";
    network.subnets = {primary_subnet(inputs, name_of(inputs, "subnetwork_name", inputs, "-primary-subnet"),
                                      cut(cutter, inputs.integer(size).value_or(15), inputs, size))};
  }
  add_secondary_ranges(inputs, network);
  if (add_network(network, inputs, "network_name", site))
    add_network_firewalls(inputs, link_to(network, inputs), whole.text(), site);
  Value::Map outputs = outputs_of_new(network, inputs);
  outputs["subnetwork_stack_type"] = text("IPV4_ONLY");
  outputs["instance_additional_networks"] = Value::of_list(
      {interface_on(link_to(network.subnets[0], inputs), text(inputs.text("nic_type").value_or("GVNIC")))});
  if (!network.has_nat) outputs["nat_ips"] = Value::of_list({});
  return outputs;
}

Value::Map add_multivpc(const Fields& inputs, GcpSite& site) {
  const Range whole = range_or(inputs, "global_ip_address_range", "172.16.0.0/12");
  const int new_bits = inputs.integer("subnetwork_cidr_suffix").value_or(16) - whole.prefix;
  const int count = inputs.integer("network_count", 1, most_interfaces).value_or(4);
  const Value defaults = inputs.section("network_interface_defaults").value();
  RangeCutter cutter(whole);
  std::map<std::string, Value::List> lists;
  for (int index = 0; index < count; ++index) {
    const std::string name = fmt::format("{}-{}", name_of(inputs, "network_name_prefix", inputs, ""), index);
    GcpNetwork network = network_of(inputs, name, "REGIONAL");
    const GcpSubnet& subnet = network.subnets.emplace_back(
        primary_subnet(inputs, name + "-subnet", cut(cutter, new_bits, inputs, "subnetwork_cidr_suffix")));
    if (add_network(network, inputs, "network_name_prefix", site))
      add_network_firewalls(inputs, link_to(network, inputs), subnet.range, site);
    for (const auto& [output, value] : outputs_of_new(network, inputs))
      lists[output + (output.ends_with('s') ? "es" : "s")].push_back(value);
    lists["additional_networks"].push_back(interface_on(link_to(subnet, inputs), text("GVNIC"), defaults.entries()));
  }
  Value::Map outputs;
  for (auto& [name, items] : lists) outputs[name] = Value::of_list(std::move(items));
  return outputs;
}

Value::Map add_rdma_vpc(const Fields& inputs, GcpSite& site) {
  GcpNetwork network = network_of(inputs, name_of(inputs, "network_name", inputs, "-net"), "REGIONAL");
  network.has_nat = false;
  network.nat_addresses = 0;
  if (network.profile.ends_with("-roce-metal"))
    inputs.unsupported("network_profile", "such a network has only IPv6, and neap makes only IPv4 networks");
  const Fields pattern = inputs.section("subnetworks_template");
  pattern.expect_only({"count", "name_prefix", "ip_range", "region"});
  const int count = pattern.integer("count", 1, most_interfaces).value_or(8);
  const std::string prefix = name_of(pattern, "name_prefix", inputs, "-subnet");
  RangeCutter cutter(range_or(pattern, "ip_range", "192.168.0.0/16"));
  Value::List interfaces;
  for (int index = 0; index < count; ++index) {
    network.subnets.push_back({.name = legal_name(fmt::format("{}-{}", prefix, index)),
                               .region = read_id(pattern.has("region") ? pattern : inputs, "region"),
                               .range = cut(cutter, static_cast<int>(std::bit_width(count - 1U)), pattern, "ip_range"),
                               .private_access = false});
    interfaces.push_back(
        interface_on(link_to(network.subnets.back(), inputs), text(inputs.text("nic_type").value_or("MRDMA"))));
  }
  add_network(network, inputs, "network_name", site);
  Value::Map outputs = outputs_of_new(network, inputs);
  outputs["subnetwork_interfaces"] = outputs["subnetwork_interfaces_gke"] = Value::of_list(std::move(interfaces));
  outputs["subnetwork_name_prefix"] = text(prefix);
  return outputs;
}

Value::Map existing_vpc(const Fields& inputs, GcpSite& /*site*/) {
  const std::string project = read_id(inputs, "project_id");
  std::string network = read_link(inputs, "network_name", networks_in(project));
  if (network.empty()) network = networks_in(project) + "/default";
  const std::string home = subnetworks_in(project, read_id(inputs, "region"));
  std::string subnetwork = read_link(inputs, "subnetwork_name", home);
  if (subnetwork.empty()) subnetwork = fmt::format("{}/{}", home, split(network, '/').back());
  Value::Map outputs = network_outputs(network);
  outputs.merge(subnetwork_outputs(subnetwork, range_of_existing(subnetwork), text(network)));
  return outputs;
}

Value::Map existing_subnetwork(const Fields& inputs, GcpSite& site) {
  const std::string home = subnetworks_in(inputs.has("project") ? read_id(inputs, "project") : site.settings.project,
                                          read_id(inputs, "region"));
  const auto* const key = inputs.has("subnetwork_self_link") ? "subnetwork_self_link" : "subnetwork_name";
  if (!inputs.required_text(key)) return {};
  const std::string link = read_link(inputs, key, home);
  return subnetwork_outputs(link, range_of_existing(link), Value::unknown("the network of " + excerpt(link)));
}

Value::Map add_peering(const Fields& inputs, GcpSite& site) {
  const GcpPeering peering{.network = read_link(inputs, "network_id", networks_in(read_id(inputs, "project_id"))),
                           .address = read_address(inputs, "address"),
                           .prefix_length = inputs.integer("prefix_length", 8, 29).value_or(16)};
  if (!peering.network.empty() && site.seen.insert("peering " + peering.network).second) {
    site.settings.peerings.push_back(peering);
  } else if (!peering.network.empty()) {
    inputs.unsupported("network_id", "neap makes one peering for a network, and this is its second");
  }
  Value::Map outputs{{"connect_mode", text("PRIVATE_SERVICE_ACCESS")},
                     {"private_vpc_connection_peering", text("servicenetworking-googleapis-com")},
                     {"reserved_ip_range", Value::unknown(fmt::format("{}{}", peering_range, inputs.label()))}};
  if (!peering.address.empty())
    outputs["cidr_range"] = text(fmt::format("{}/{}", peering.address, peering.prefix_length));
  return outputs;
}

bool is_range_of_peering(const Value& value) {
  return value.is(Kind::unknown) && value.text().starts_with(peering_range);
}

}  // namespace neap::formats::toolkit
