#pragma once

// The parts of a network that `init` makes: how each is marked, found and deleted.

#include "provider/aws/site.h"
#include "provider/resources.h"

namespace neap::provider::aws {

struct NetworkSort {
  std::string_view kind;
  std::string_view tagged_as;
  std::string_view noun;     // in CreateVpc, DescribeVpcs and VpcId
  std::string_view element;  // in a reply, alone, with "Set" and with "Id"
  int stage = 0;
};

inline constexpr NetworkSort vpc_sort{"vpc", "vpc", "Vpc", "vpc", 1};
inline constexpr NetworkSort gateway_sort{"internet-gateway", "internet-gateway", "InternetGateway", "internetGateway",
                                          2};
inline constexpr NetworkSort table_sort{"route-table", "route-table", "RouteTable", "routeTable", 3};
inline constexpr NetworkSort subnet_sort{"subnet", "subnet", "Subnet", "subnet", 4};
// EC2 names an address's calls in no such way.
inline constexpr NetworkSort nat_address_sort{"elastic-ip", "elastic-ip", "", "", 5};
inline constexpr NetworkSort nat_sort{"nat-gateway", "natgateway", "NatGateway", "natGateway", 6};

struct NetworkPart {
  Found found;
  Xml item;  // as EC2 describes it
};

// It has none of a cluster's marks, so `down` leaves it alone.
Tags network_tags(const std::string& network, const std::string& part);

// By network. `name` may have wildcards.
Result<std::map<std::string, std::vector<NetworkPart>>> find_networks(const Site& site, const std::string& name);
// Something in its VPC that is not one of these parts. Empty if there is none.
Result<std::string> user_of_network(const Site& site, const std::vector<NetworkPart>& parts);
// Returns once it is gone.
Result<> remove_network_part(const Site& site, const Found& found);
// Empty if EC2 does not list it.
Result<Xml> describe_nat_gateway(const Site& site, const std::string& id);

}  // namespace neap::provider::aws
