#include "formats/toolkit/gcp/firewalls.h"

#include <algorithm>

#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/gcp/fates.h"
#include "formats/toolkit/gcp/names.h"
#include "formats/toolkit/gcp/ranges.h"

namespace neap::formats::toolkit {
namespace {

constexpr std::string_view existing_range = "the address range of ";
constexpr auto iap_range = "35.235.240.0/20";
constexpr int last_port = 65535;

// The ranges of existing subnetworks become their links, for the provider to look up.
Value with_links(const Value& value) {
  if (value.is(Kind::unknown) && value.text().starts_with(existing_range))
    return Value::of_text(value.text().substr(existing_range.size())).at(value.position());
  Value::List items;
  for (const Value& item : value.items()) items.push_back(with_links(item));
  Value::Map entries;
  for (const auto& entry : value.entries()) entries[entry.first] = with_links(value[entry.first]);
  if (value.is(Kind::list)) return Value::of_list(std::move(items)).at(value.position());
  return value.is(Kind::map) ? Value::of_map(std::move(entries)).at(value.position()) : value;
}

bool is_range(std::string_view text) {
  return parse_range(text) || text.starts_with("projects/") || (text.contains(':') && is_word(text, ":/"));
}

bool is_ports(std::string_view text) {
  const auto ends = split(text, '-');
  return ends.size() <= 2 && std::ranges::all_of(ends, [](std::string_view end) {
           return parse_integer(end).value_or(last_port + 1) <= last_port;
         });
}

std::vector<std::string> read_ranges(const Fields& record, std::string_view key) {
  return record.strings(key, is_range, "an address range, such as 10.0.0.0/16");
}

std::vector<std::string> read_ports(const Fields& record, std::string_view key) {
  return record.strings(key, is_ports, "a port, or ports such as 8000-8080");
}

void add_rule(const Fields& written, const std::string& network, bool is_egress, GcpSite& site) {
  const Fields rule(with_links(written.value()), written.label(), written.report());
  rule.expect_only({"name", "description", "direction", "disabled", "priority", "ranges", "source_ranges",
                    "destination_ranges", "source_tags", "source_service_accounts", "target_tags",
                    "target_service_accounts", "allow", "deny", "log_config"});
  // Half a rule could admit more than the whole.
  if (const Value* unknown = unknown_in(rule.value())) return report_unknown(*unknown, rule.label(), rule.report());
  if (rule.has("description")) rule.needless("description", marks_in_descriptions);
  GcpFirewall made{
      .name = legal_name(rule.required_text("name").value_or("")),
      .network = network,
      .is_egress = rule.choice("direction", "INGRESS EGRESS").value_or(is_egress ? "EGRESS" : "") == "EGRESS",
      .denies = !rule.records("deny").empty(),
      .priority = rule.integer("priority", 0, last_port).value_or(1000),
      .source_ranges = read_ranges(rule, "source_ranges"),
      .destination_ranges = read_ranges(rule, "destination_ranges"),
      .source_tags = rule.strings("source_tags"),
      .target_tags = rule.strings("target_tags"),
      .source_accounts = rule.strings("source_service_accounts"),
      .target_accounts = rule.strings("target_service_accounts"),
      .log_metadata =
          rule.section("log_config").choice("metadata", "INCLUDE_ALL_METADATA EXCLUDE_ALL_METADATA").value_or("")};
  std::ranges::move(read_ranges(rule, "ranges"),
                    std::back_inserter(made.is_egress ? made.destination_ranges : made.source_ranges));
  for (const Fields& each : rule.records(made.denies ? "deny" : "allow")) {
    each.expect_only({"protocol", "ports"});
    made.ports.push_back({each.required_text("protocol").value_or(""), read_ports(each, "ports")});
  }
  if (made.denies == !rule.records("allow").empty()) {
    return rule.report().error(
        rule.value().position(),
        {made.denies ? "conflicting_keys" : "missing_key",
         fmt::format("{} has {}", rule.label(), made.denies ? "both allow and deny" : "neither allow nor deny"),
         "give it exactly one of the two"});
  }
  if (!rule.flag("disabled").value_or(false) && claim("firewall rule", made.name, rule, "name", site))
    site.settings.firewalls.push_back(std::move(made));
}

std::vector<std::string> iap_ports(const Fields& inputs) {
  std::vector<std::string> ports;
  if (inputs.flag("enable_iap_rdp_ingress").value_or(false)) ports.emplace_back("3389");
  if (inputs.flag("enable_iap_ssh_ingress").value_or(true)) ports.emplace_back("22");
  if (inputs.flag("enable_iap_winrm_ingress").value_or(false)) ports.emplace_back("5986");
  for (std::string& port : read_ports(inputs, "extra_iap_ports")) {
    if (std::ranges::count(ports, port) == 0) ports.push_back(std::move(port));
  }
  return ports;
}

}  // namespace

void add_network_firewalls(const Fields& inputs, const std::string& network, const std::string& range, GcpSite& site) {
  for (const Fields& rule : inputs.records("firewall_rules")) add_rule(rule, network, false, site);
  const std::string logging =
      inputs.choice("firewall_log_config", "DISABLE_LOGGING INCLUDE_ALL_METADATA EXCLUDE_ALL_METADATA").value_or("");
  const auto allow = [&](std::string_view what, std::vector<std::string> ranges, std::vector<GcpPorts> ports) {
    const std::string name = legal_name(fmt::format("{}-fw-allow-{}", split(network, '/').back(), what));
    if (!claim("firewall rule", name, inputs, "network_name", site)) return;
    site.settings.firewalls.push_back({.name = name,
                                       .network = network,
                                       .ports = std::move(ports),
                                       .source_ranges = std::move(ranges),
                                       .log_metadata = logging == "DISABLE_LOGGING" ? "" : logging});
  };
  if (auto ranges = read_ranges(inputs, "allowed_ssh_ip_ranges"); !ranges.empty())
    allow("ssh-ingress", std::move(ranges), {{"tcp", {"22"}}});
  if (inputs.flag("enable_internal_traffic").value_or(true))
    allow("internal-traffic", {range}, {{"tcp", {"0-65535"}}, {"udp", {"0-65535"}}, {"icmp", {}}});
  if (auto ports = iap_ports(inputs); !ports.empty()) allow("iap-ingress", {iap_range}, {{"tcp", std::move(ports)}});
}

void add_firewall_module(const Fields& inputs, GcpSite& site) {
  const std::string project = read_id(inputs, "project_id");
  const std::string subnetwork =
      read_link(inputs, "subnetwork_self_link", subnetworks_in(project, site.settings.region));
  // A network of a Shared VPC is in its subnetwork's project.
  const std::string network =
      read_link(inputs, "network_name", networks_in(subnetwork.empty() ? project : part_of(subnetwork, "projects")));
  if (network.empty() && subnetwork.empty()) return;
  for (const bool is_egress : {false, true}) {
    for (const Fields& rule : inputs.records(is_egress ? "egress_rules" : "ingress_rules"))
      add_rule(rule, network.empty() ? subnetwork : network, is_egress, site);
  }
}

Value range_of_existing(const std::string& subnetwork) {
  return Value::unknown(fmt::format("{}{}", existing_range, subnetwork));
}

}  // namespace neap::formats::toolkit
