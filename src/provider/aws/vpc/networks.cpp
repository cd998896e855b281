#include "provider/aws/vpc/networks.h"

#include <algorithm>

#include "base/digest.h"
#include "provider/aws/inspection/survey.h"
#include "provider/aws/marks.h"
#include "provider/aws/vpc/parts.h"

namespace neap::provider::aws {
namespace {

using Parts = std::vector<NetworkPart>;
using Announce = std::function<void(const ResourceKey&)>;

constexpr auto vpc_range = "10.0.0.0/16";
constexpr auto public_range = "10.0.0.0/20";
constexpr auto private_range = "10.0.128.0/17";
constexpr auto sole = "main";

ResourceKey key_for(const NetworkSort& sort, std::string name) { return {std::string(sort.kind), std::move(name)}; }

std::vector<ResourceKey> keys_for(const NetworkOrder& order) {
  std::vector keys{key_for(vpc_sort, sole), key_for(gateway_sort, sole), key_for(subnet_sort, "public"),
                   key_for(table_sort, "public")};
  if (order.has_private_subnet) {
    keys.insert(keys.end(), {key_for(subnet_sort, "private"), key_for(nat_address_sort, sole), key_for(nat_sort, sole),
                             key_for(table_sort, "private")});
  }
  return keys;
}

Result<Parts> parts_named(const Site& site, const std::string& name) {
  return NEAP_TRY(find_networks(site, name))[name];
}

// A run that could not yet see what a killed one had made has made a second. The one that is in use counts.
const NetworkPart* chosen_of(const Parts& parts, const ResourceKey& key) {
  const auto is_in_use = [&](const NetworkPart& part) {
    if (part.item["associationId"].exists() || part.item["attachmentSet"]["item"].exists()) return true;
    return std::ranges::any_of(parts, [&](const NetworkPart& other) {
      return &other != &part && (other.item["vpcId"].text == part.found.id ||
                                 other.item["attachmentSet"]["item"]["vpcId"].text == part.found.id);
    });
  };
  const NetworkPart* chosen = nullptr;
  for (const NetworkPart& part : parts) {
    if (part.found.key != key || part.item["state"].text == "deleting") continue;
    if (chosen == nullptr || is_in_use(part)) chosen = &part;
  }
  return chosen;
}

class Construction {
 public:
  Construction(const Site& site, const NetworkOrder& order, Parts parts, const Announce& announce)
      : site_(site), order_(order), parts_(std::move(parts)), announce_(announce) {}

  Result<Network> finish() {
    vpc_ = NEAP_TRY(have(vpc_sort, sole, {{"CidrBlock", vpc_range}}));
    NEAP_TRY(change("ModifyVpcAttribute", {{"VpcId", vpc_}, {"EnableDnsHostnames.Value", "true"}}));
    const std::string gateway = NEAP_TRY(have(gateway_sort, sole, {}));
    NEAP_TRY(change("AttachInternetGateway", {{"InternetGatewayId", gateway}, {"VpcId", vpc_}},
                    "Resource.AlreadyAssociated"));
    const std::string open = NEAP_TRY(have_subnet("public", public_range));
    NEAP_TRY(change("ModifySubnetAttribute", {{"SubnetId", open}, {"MapPublicIpOnLaunch.Value", "true"}}));
    NEAP_TRY(have_route("public", open, {"GatewayId", gateway}));
    const std::string closed = order_.has_private_subnet ? NEAP_TRY(have_private_subnet(open)) : open;
    NEAP_TRY(remove_spares());
    return Network{open, closed, made_};
  }

 private:
  Result<> change(std::string_view action, const Parameters& parameters, std::string_view if_done = {}) const {
    const auto changed = once_visible([&] { return site_.ec2(action, parameters); });
    if (!failed_with(changed, {if_done})) NEAP_TRY(changed);
    return {};
  }

  // After a lost reply, or a refusal that says that it exists. Empty if it does not appear.
  Result<std::string> await_listing(const ResourceKey& key) const {
    std::string id;
    const auto listed = await("the " + key.kind, 30s, [&]() -> Result<bool> {
      const Parts parts = NEAP_TRY(parts_named(site_, order_.name));
      if (const NetworkPart* part = chosen_of(parts, key)) id = part->found.id;
      return !id.empty();
    });
    if (!failed_with(listed, {"timeout"})) NEAP_TRY(listed);
    return id;
  }

  Result<std::string> create(const NetworkSort& sort, const ResourceKey& key, Parameters parameters) const {
    announce_(key);
    add_tag_specifications(parameters, {{std::string(sort.tagged_as), network_tags(order_.name, key.name)}});
    const Repeat repeat = parameters.contains("ClientToken") ? Repeat::safely : Repeat::never;
    const std::string action = sort.noun.empty() ? "AllocateAddress" : fmt::format("Create{}", sort.noun);
    const auto made = once_visible([&] { return site_.ec2(action, parameters, repeat); });
    if (failed_with(made, {"unknown_outcome", "InvalidSubnet.Conflict"})) {
      if (std::string id = NEAP_TRY(await_listing(key)); !id.empty()) return id;
    }
    const Xml reply = NEAP_TRY(made);
    return sort.noun.empty() ? reply["allocationId"].text : reply[sort.element][fmt::format("{}Id", sort.element)].text;
  }

  Result<std::string> have(const NetworkSort& sort, const std::string& name, Parameters parameters) {
    const ResourceKey key = key_for(sort, name);
    const NetworkPart* part = chosen_of(parts_, key);
    std::string id = part != nullptr ? part->found.id : NEAP_TRY(create(sort, key, std::move(parameters)));
    made_.push_back({.key = key, .id = id});
    return id;
  }

  Result<std::string> have_subnet(const std::string& name, const std::string& range) {
    return have(subnet_sort, name, {{"VpcId", vpc_}, {"CidrBlock", range}, {"AvailabilityZone", order_.zone}});
  }

  Result<> have_route(const std::string& name, const std::string& subnet, const Parameters::value_type& target) {
    const std::string table = NEAP_TRY(have(table_sort, name, {{"VpcId", vpc_}, {"ClientToken", sha256_hex(subnet)}}));
    const Parameters route{{"RouteTableId", table}, {"DestinationCidrBlock", "0.0.0.0/0"}, target};
    const auto routed = change("CreateRoute", route);
    NEAP_TRY(failed_with(routed, {"RouteAlreadyExists"}) ? change("ReplaceRoute", route) : routed);
    return change("AssociateRouteTable", {{"RouteTableId", table}, {"SubnetId", subnet}}, "Resource.AlreadyAssociated");
  }

  Result<std::string> have_private_subnet(const std::string& open) {
    std::string closed = NEAP_TRY(have_subnet("private", private_range));
    const std::string address = NEAP_TRY(have(nat_address_sort, sole, {{"Domain", "vpc"}}));
    const std::string nat = NEAP_TRY(have(
        nat_sort, sole, {{"SubnetId", open}, {"AllocationId", address}, {"ClientToken", sha256_hex(open + address)}}));
    const auto is_available = [&]() -> Result<bool> {
      const Xml gateway = NEAP_TRY(describe_nat_gateway(site_, nat));
      const std::string& state = gateway["state"].text;
      if (state.empty() || state == "pending" || state == "available") return state == "available";
      return fail("network_failed",
                  fmt::format("the NAT gateway {} is {} {}", nat, state, gateway["failureMessage"].text),
                  fmt::format("run neap leftovers --region {} --delete {}, and then neap init again",
                              site_.api->region(), order_.name));
    };
    NEAP_TRY(await("the NAT gateway", 10min, is_available, 3s));
    NEAP_TRY(have_route("private", closed, {"NatGatewayId", nat}));
    return closed;
  }

  Result<> remove_spares() const {
    for (const auto& [found, item] : NEAP_TRY(parts_named(site_, order_.name))) {
      const auto twin = std::ranges::find(made_, found.key, &Found::key);
      if (twin != made_.end() && twin->id != found.id) NEAP_TRY(remove_network_part(site_, found));
    }
    return {};
  }

  const Site& site_;
  const NetworkOrder& order_;
  const Parts parts_;
  const Announce& announce_;
  std::string vpc_;
  std::vector<Found> made_;
};

class VpcNetworks final : public Networks {
 public:
  explicit VpcNetworks(Site site) : site_(std::move(site)) {}

  Result<NetworkPlan> plan(NetworkOrder order) override {
    const Parts parts = NEAP_TRY(parts_named(site_, order.name));
    if (const NetworkPart* subnet = chosen_of(parts, key_for(subnet_sort, "public"))) {
      const std::string& zone = subnet->item["availabilityZone"].text;
      if (!order.zone.empty() && order.zone != zone) {
        return fail("name_taken", fmt::format("the network {} exists in {}, not in {}", order.name, zone, order.zone),
                    "leave --zone out, or give the file another name");
      }
      order.zone = zone;
    }
    order.zone = NEAP_TRY(choose_zone(order));
    auto missing = keys_for(order);
    std::erase_if(missing, [&](const ResourceKey& key) { return chosen_of(parts, key) != nullptr; });
    return NetworkPlan{std::move(order),
                       {.provider = ProviderKind::aws, .home = site_.home, .region = site_.api->region()},
                       std::move(missing)};
  }

  Result<Network> make(const NetworkOrder& order, const Announce& announce) override {
    return Construction(site_, order, NEAP_TRY(parts_named(site_, order.name)), announce).finish();
  }

 private:
  Result<std::string> choose_zone(const NetworkOrder& order) const {
    auto offered = NEAP_TRY(zones_offering(site_, order.instance_types));
    std::set<std::string> zones = offered[*order.instance_types.begin()];
    std::erase_if(zones, [&](const std::string& zone) {
      // A longer name is a local zone's.
      return zone.size() != site_.api->region().size() + 1 ||
             std::ranges::any_of(order.instance_types,
                                 [&](const std::string& type) { return !offered[type].contains(zone); });
    });
    if (!zones.empty() && (order.zone.empty() || zones.contains(order.zone)))
      return order.zone.empty() ? *zones.begin() : order.zone;
    return fail("not_offered",
                fmt::format("the cluster needs {}, which {}", fmt::join(order.instance_types, " and "),
                            order.zone.empty() ? fmt::format("no one zone of {} offers", site_.api->region())
                                               : order.zone + " does not offer"),
                zones.empty() ? "choose another instance type or region"
                              : fmt::format("choose the zone {}", fmt::join(zones, " or ")));
  }

  Site site_;
};

}  // namespace

Result<std::unique_ptr<Networks>> open_networks(const Location& location) {
  return std::make_unique<VpcNetworks>(
      Site{.api = NEAP_TRY(Api::open({.region = location.region})), .home = location.home});
}

}  // namespace neap::provider::aws
