#include "provider/aws/vpc/parts.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "provider/aws/marks.h"

namespace neap::provider::aws {
namespace {

constexpr auto network_mark = "neap:network";
constexpr std::array network_sorts{vpc_sort, gateway_sort, table_sort, subnet_sort, nat_address_sort, nat_sort};

Result<std::vector<Xml>> describe_sort(const Site& site, const NetworkSort& sort, const Site::Filters& filters) {
  if (sort.noun.empty()) return site.describe("DescribeAddresses", "addressesSet", filters);
  return site.describe(fmt::format("Describe{}s", sort.noun), fmt::format("{}Set", sort.element), filters);
}

Result<> detach_gateway(const Site& site, const std::string& id) {
  for (const Xml& gateway : NEAP_TRY(describe_sort(site, gateway_sort, {{"internet-gateway-id", {id}}}))) {
    for (const Xml& attachment : gateway["attachmentSet"].children) {
      const auto detached = once_released([&] {
        return site.ec2("DetachInternetGateway", {{"InternetGatewayId", id}, {"VpcId", attachment["vpcId"].text}});
      });
      if (!failed_with(detached, {"Gateway.NotAttached"})) NEAP_TRY(detached);
    }
  }
  return {};
}

}  // namespace

Tags network_tags(const std::string& network, const std::string& part) {
  return {{"Name", fmt::format("{} {}", network, part)}, {network_mark, network}, {mark::name, part}};
}

Result<std::map<std::string, std::vector<NetworkPart>>> find_networks(const Site& site, const std::string& name) {
  std::array<std::vector<Xml>, network_sorts.size()> listed;
  NEAP_TRY(for_each_in_parallel(listed.size(), [&](std::size_t i) -> Result<> {
    listed[i] = NEAP_TRY(describe_sort(site, network_sorts[i], {{fmt::format("tag:{}", network_mark), {name}}}));
    return {};
  }));
  std::map<std::string, std::vector<NetworkPart>> networks;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const NetworkSort& sort = network_sorts[i];
    for (const Xml& item : listed[i]) {
      Tags tags = read_tags(item["tagSet"]);
      if (tags[mark::name].empty() || item["state"].text == "deleted" || item["state"].text == "failed") continue;
      const std::string& id = item[sort.noun.empty() ? "allocationId" : fmt::format("{}Id", sort.element)].text;
      networks[tags[network_mark]].push_back(
          {{.key = {std::string(sort.kind), tags[mark::name]}, .id = id, .stage = sort.stage}, item});
    }
  }
  return networks;
}

Result<std::string> user_of_network(const Site& site, const std::vector<NetworkPart>& parts) {
  std::vector<std::string> vpcs;
  std::set<std::string> own;
  for (const auto& [found, item] : parts) {
    if (found.key.kind == vpc_sort.kind) vpcs.push_back(found.id);
    own.insert(found.id);
    for (const Xml& address : item["natGatewayAddressSet"].children) own.insert(address["networkInterfaceId"].text);
  }
  if (vpcs.empty()) return "";
  for (const auto& [action, list, id] :
       {std::tuple("DescribeNetworkInterfaces", "networkInterfaceSet", "networkInterfaceId"),
        {"DescribeSecurityGroups", "securityGroupInfo", "groupId"},
        {"DescribeSubnets", "subnetSet", "subnetId"}}) {
    for (const Xml& item : NEAP_TRY(site.describe(action, list, {{"vpc-id", vpcs}}))) {
      if (own.contains(item[id].text) || item["groupName"].text == "default") continue;
      const std::string cluster = read_tags(item["tagSet"])[mark::cluster];
      return cluster.empty() ? item[id].text : "the cluster " + cluster;
    }
  }
  return "";
}

Result<Xml> describe_nat_gateway(const Site& site, const std::string& id) {
  const auto listed = NEAP_TRY(describe_sort(site, nat_sort, {{"nat-gateway-id", {id}}}));
  return listed.empty() ? Xml{} : listed[0];
}

Result<> remove_network_part(const Site& site, const Found& found) {
  const NetworkSort& sort = *std::ranges::find(network_sorts, found.key.kind, &NetworkSort::kind);
  if (sort.noun.empty()) return once_released([&] { return site.ec2("ReleaseAddress", {{"AllocationId", found.id}}); });
  if (sort.kind == gateway_sort.kind) NEAP_TRY(detach_gateway(site, found.id));
  NEAP_TRY(once_released(
      [&] { return site.ec2(fmt::format("Delete{}", sort.noun), {{fmt::format("{}Id", sort.noun), found.id}}); }));
  if (sort.kind != nat_sort.kind) return {};
  const auto is_gone = [&]() -> Result<bool> {
    const std::string state = NEAP_TRY(describe_nat_gateway(site, found.id))["state"].text;
    return state.empty() || state == "deleted" || state == "failed";
  };
  return await("the NAT gateway to go", 10min, is_gone, 3s);
}

}  // namespace neap::provider::aws
