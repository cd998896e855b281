#include "provider/aws/inspection/survey.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "provider/aws/client/haste.h"
#include "provider/aws/inspection/capacity.h"
#include "provider/aws/inspection/firewalls.h"
#include "provider/aws/marks.h"
#include "provider/aws/storage/services.h"

namespace neap::provider::aws {
namespace {

using Ids = std::vector<std::string>;

int number_in(const Xml& member) { return static_cast<int>(parse_integer(member.text).value_or(0)); }

Ids texts_in(const Xml& list, std::string_view member = {}) {
  Ids texts;
  for (const Xml& item : list.children) texts.push_back(member.empty() ? item.text : item[member].text);
  return texts;
}

// A filter takes 200 values.
Result<std::vector<Xml>> describe_each(const Site& site, std::string_view action, std::string_view list,
                                       const std::string& filter, const std::set<std::string>& values,
                                       const Parameters& more = {}) {
  std::vector<Xml> all;
  for (const auto& batch : batches_of(Ids(values.begin(), values.end()), 200))
    std::ranges::move(NEAP_TRY(site.describe(action, list, {{filter, batch}}, more)), std::back_inserter(all));
  return all;
}

decltype(Facts::subnets) read_subnets(const Site& site, const std::set<std::string>& ids) {
  std::map<std::string, SubnetFacts> subnets;
  for (const Xml& item : NEAP_TRY(describe_each(site, "DescribeSubnets", "subnetSet", "subnet-id", ids))) {
    subnets[item["subnetId"].text] = {.vpc = item["vpcId"].text,
                                      .zone = item["availabilityZone"].text,
                                      .range = item["cidrBlock"].text,
                                      .free_addresses = number_in(item["availableIpAddressCount"]),
                                      .gives_public_addresses = item["mapPublicIpOnLaunch"].text == "true",
                                      .is_shared = item["ownerId"].text != site.account};
  }
  return subnets;
}

decltype(Facts::vcpus) read_vcpus(const Site& site, const std::set<std::string>& types) {
  std::map<std::string, int> vcpus;
  for (const Xml& item :
       NEAP_TRY(describe_each(site, "DescribeInstanceTypes", "instanceTypeSet", "instance-type", types)))
    vcpus[item["instanceType"].text] = number_in(item["vCpuInfo"]["defaultVCpus"]);
  return vcpus;
}

decltype(Facts::own_addresses) read_own_addresses(const Site& site) {
  std::map<std::string, int> counts;
  for (const Xml& item : NEAP_TRY(site.describe("DescribeNetworkInterfaces", "networkInterfaceSet", site.marked())))
    ++counts[item["subnetId"].text];
  return counts;
}

Result<std::int64_t> read_quota(const Site& site, const std::string& code) {
  const Value request = object({{"ServiceCode", code == groups_quota ? "vpc" : "ec2"}, {"QuotaCode", code}});
  const Value reply = Value::parse(NEAP_TRY(site.api->call_json(ApiService::quotas, "GetServiceQuota", request.dump())))
                          .value_or(Value());
  if (const auto whole = parse_integer(split(reply["Quota"]["Value"].text(), '.')[0])) return *whole;
  return fail("unknown_outcome", fmt::format("Service Quotas gives no value for {}", code),
              "look it up in the console");
}

decltype(Facts::firewalls) read_firewalls(const Site& site, const std::set<std::string>& vpcs) {
  std::map<std::string, FirewallFacts> firewalls;
  for (const Xml& item : NEAP_TRY(describe_each(site, "DescribeSecurityGroups", "securityGroupInfo", "vpc-id", vpcs))) {
    FirewallFacts& firewall = firewalls[item["groupId"].text];
    if (const auto own = to_found(site.cluster, "", "", read_tags(item["tagSet"]))) firewall.own_name = own->key.name;
    for (const Xml& rule : item["ipPermissions"].children) {
      const std::string& protocol = rule["ipProtocol"].text;
      if (protocol != "-1" && protocol != "tcp" && protocol != "6") continue;
      firewall.rules.push_back({.ports = protocol == "-1"
                                             ? PortRange{0, 65535}
                                             : PortRange{number_in(rule["fromPort"]), number_in(rule["toPort"])},
                                .ranges = texts_in(rule["ipRanges"], "cidrIp"),
                                .groups = texts_in(rule["groups"], "groupId"),
                                .has_prefix_lists = !rule["prefixListIds"].children.empty()});
    }
  }
  return firewalls;
}

decltype(Facts::routes) read_routes(const Site& site, const std::set<std::string>& vpcs) {
  std::vector<RouteFacts> tables;
  for (const Xml& item : NEAP_TRY(describe_each(site, "DescribeRouteTables", "routeTableSet", "vpc-id", vpcs))) {
    RouteFacts& table = tables.emplace_back(
        RouteFacts{.id = item["routeTableId"].text,
                   .vpc = item["vpcId"].text,
                   .is_main = std::ranges::count(texts_in(item["associationSet"], "main"), "true") > 0,
                   .subnets = texts_in(item["associationSet"], "subnetId")});
    for (const Xml& route : item["routeSet"].children) {
      const std::string& destination = route["destinationCidrBlock"].text;
      const std::string& gateway = route["gatewayId"].text;
      if (route["state"].text != "active" || destination.empty() || gateway == "local") continue;
      if (destination == "0.0.0.0/0") table.way_out = gateway.empty() ? "another" : gateway;
      table.leads_elsewhere = table.leads_elsewhere || !gateway.starts_with("igw-");
    }
  }
  return tables;
}

decltype(Facts::endpoints) read_endpoints(const Site& site, const std::set<std::string>& vpcs) {
  std::vector<EndpointFacts> endpoints;
  for (const Xml& item : NEAP_TRY(describe_each(site, "DescribeVpcEndpoints", "vpcEndpointSet", "vpc-id", vpcs))) {
    const std::string state = lower_case(item["state"].text);
    if (state != "available" && state != "pending") continue;
    endpoints.push_back({.id = item["vpcEndpointId"].text,
                         .service = std::string(split(item["serviceName"].text, '.').back()),
                         .is_gateway = item["vpcEndpointType"].text == "Gateway",
                         .has_private_dns = item["privateDnsEnabled"].text == "true",
                         .tables = texts_in(item["routeTableIdSet"]),
                         .groups = texts_in(item["groupSet"], "groupId")});
  }
  return endpoints;
}

Result<Ids> interfaces_of(const Site& site, const Mount& mount) {
  std::string id = mount.aws.existing;
  if (mount.kind == "efs") {
    Ids interfaces;
    for (const Value& target : NEAP_TRY(mount_targets_of(site, id)))
      interfaces.push_back(target["NetworkInterfaceId"].text());
    return interfaces;
  }
  if (id.starts_with("fsvol-")) id = NEAP_TRY(describe_fsx(site, "Volume", id))["FileSystemId"].text();
  return NEAP_TRY(
             describe_fsx(site, mount.kind == "file_cache" ? "FileCache" : "FileSystem", id))["NetworkInterfaceIds"]
      .texts();
}

// No describe of FSx's gives its security groups.
Result<std::vector<ServerFacts>> read_servers(const Site& site, const Mount& mount) {
  std::vector<ServerFacts> servers;
  const auto ids = interfaces_of(site, mount);
  if (!ids && is_missing(ids.error())) return servers;  // resolving the spec reports that
  const Ids interfaces = NEAP_TRY(ids);
  for (const Xml& item : NEAP_TRY(describe_each(site, "DescribeNetworkInterfaces", "networkInterfaceSet",
                                                "network-interface-id", {interfaces.begin(), interfaces.end()})))
    servers.push_back(
        {mount.kind == "efs" ? item["availabilityZone"].text : "", texts_in(item["groupSet"], "groupId")});
  return servers;
}

}  // namespace

Result<std::map<std::string, std::set<std::string>>> zones_offering(const Site& site,
                                                                    const std::set<std::string>& types) {
  std::map<std::string, std::set<std::string>> zones;
  for (const Xml& item : NEAP_TRY(describe_each(site, "DescribeInstanceTypeOfferings", "instanceTypeOfferingSet",
                                                "instance-type", types, {{"LocationType", "availability-zone"}})))
    zones[item["instanceType"].text].insert(item["location"].text);
  return zones;
}

Facts gather_facts(const Site& site, const Spec& spec) {
  Facts facts{.region = site.api->region()};
  std::set<std::string> subnets;
  std::set<std::string> types;
  for (const Group& group : peopled_groups(spec)) {
    subnets.insert(group.machine.aws.subnets.begin(), group.machine.aws.subnets.end());
    if (count_security_groups(group) > usual_most_groups) facts.quotas[groups_quota];
    for (const auto& type : group.machine.instance_types) {
      types.insert(type);
      if (const std::string code = vcpu_quota_of(type, group.machine.aws.spot); !code.empty()) facts.quotas[code];
    }
  }
  std::vector<Task> tasks;
  const auto add = [&](std::function<void()> read, std::vector<std::size_t> after = {}) {
    tasks.push_back({std::move(after), [read = std::move(read)] {
                       const client::Haste haste;
                       read();
                       return Result<>{};
                     }});
  };
  std::set<std::string> vpcs;
  add([&] {
    facts.subnets = read_subnets(site, subnets);
    for (const auto& [id, subnet] : facts.subnets.value_or(std::map<std::string, SubnetFacts>{}))
      vpcs.insert(subnet.vpc);
    // A large cluster's listing is long, and matters only where addresses look short.
    if (facts.subnets && !check_addresses(spec, {.subnets = facts.subnets}).empty())
      facts.own_addresses = read_own_addresses(site);
  });
  add([&] { facts.firewalls = read_firewalls(site, vpcs); }, {0});
  add([&] { facts.routes = read_routes(site, vpcs); }, {0});
  add([&] { facts.endpoints = read_endpoints(site, vpcs); }, {0});
  add([&] { facts.vcpus = read_vcpus(site, types); });
  add([&] { facts.zones = zones_offering(site, types); });
  for (auto& quota : facts.quotas) add([&] { quota.second = read_quota(site, quota.first); });
  for (const Mount& mount : spec.mounts) {
    if (mount.aws.existing.empty() || mount.kind == "ebs" || facts.servers.contains(mount.aws.existing)) continue;
    add([&, &servers = facts.servers[mount.aws.existing]] { servers = read_servers(site, mount); });
  }
  std::ignore = run_in_parallel(tasks);
  return facts;
}

}  // namespace neap::provider::aws
