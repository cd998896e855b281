#include "provider/aws/capacity/resolve.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "provider/aws/capacity/reservations.h"

namespace neap::provider::aws {
namespace {

using TypeFacts = std::map<std::string, Xml>;

int count_in(const Xml& member) { return static_cast<int>(parse_integer(member.text).value_or(0)); }

std::vector<Nodeset*> nodesets_in(Spec& spec) {
  std::vector<Nodeset*> all;
  for (auto& partition : spec.scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) all.push_back(&nodeset);
  }
  return all;
}

Result<TypeFacts> describe_special_types(const Site& site, const Spec& spec) {
  std::set<std::string> names;
  for (const Group& group : groups_of(spec)) {
    const Machine& machine = group.machine;
    if (machine.aws.efa || machine.aws.single_thread)
      names.insert(machine.instance_types.begin(), machine.instance_types.end());
  }
  TypeFacts types;
  if (names.empty()) return types;
  for (Xml& item : NEAP_TRY(site.describe("DescribeInstanceTypes", "instanceTypeSet",
                                          {{"instance-type", {names.begin(), names.end()}}}))) {
    std::string name = item["instanceType"].text;
    types[std::move(name)] = std::move(item);
  }
  return types;
}

// One template serves all the types, so it asks only for the cards that they all have alike.
std::vector<int> common_cards(const Machine& machine, TypeFacts& types) {
  std::vector<int> common = efa_cards_of(types[machine.instance_types.at(0)]);
  for (const auto& type : machine.instance_types)
    common.erase(std::ranges::mismatch(common, efa_cards_of(types[type])).in1, common.end());
  return common;
}

int common_cores(const Machine& machine, TypeFacts& types) {
  std::set<int> cores;
  for (const auto& type : machine.instance_types) {
    const Xml& cpus = types[type]["vCpuInfo"];
    const bool is_adjustable = count_in(cpus["defaultThreadsPerCore"]) > 1 &&
                               std::ranges::count(cpus["validThreadsPerCore"].children, "1", &Xml::text) > 0;
    cores.insert(is_adjustable ? count_in(cpus["defaultCores"]) : 0);
  }
  return cores.size() == 1 ? *cores.begin() : 0;
}

// The Machine that had it, if any.
std::optional<Machine> earlier_user_of(const std::string& reservation, const std::optional<Spec>& before) {
  for (const Group& group : before ? groups_of(*before) : std::vector<Group>{}) {
    if (group.machine.aws.reservation.id == reservation) return group.machine;
  }
  return std::nullopt;
}

Failure no_reservation(const Site& site, const std::string& id) {
  return fail("not_found",
              fmt::format("the account {} has no capacity reservation {} in {}", site.account, id, site.api->region()),
              "check the id and the region; one that another account shares must be accepted first");
}

Result<> check_reservation_fits(const Site& site, const Group& group, const Xml& reservation) {
  const Machine& machine = group.machine;
  const auto refuse = [&](std::string_view what, std::string fix) {
    return fail("bad_reservation",
                fmt::format("the reservation {} of {} {}", machine.aws.reservation.id, group.name, what),
                std::move(fix));
  };
  const std::string& type = reservation["instanceType"].text;
  if (machine.instance_types != std::vector{type})
    return refuse("is for " + type, "make that the only instance type, or leave the type out");
  const bool is_block = reservation["reservationType"].text == "capacity-block";
  if (is_block != machine.aws.reservation.is_block) {
    return refuse(is_block ? "is a Capacity Block" : "is no Capacity Block",
                  fmt::format("set the queue's CapacityType to {}", is_block ? "CAPACITY_BLOCK" : "ONDEMAND"));
  }
  const std::string& zone = reservation["availabilityZone"].text;
  const auto subnets = NEAP_TRY(site.describe("DescribeSubnets", "subnetSet", {{"subnet-id", machine.aws.subnets}}));
  const auto is_there = [&](const Xml& subnet) { return subnet["availabilityZone"].text == zone; };
  if (!subnets.empty() && std::ranges::none_of(subnets, is_there))
    return refuse("is in " + zone, "give the queue a subnet in that zone");
  return {};
}

// Older files have a group's name under Id, and a launch is simplest by name.
Result<> name_placement_groups(const Site& site, Spec& spec) {
  std::optional<std::vector<Xml>> groups;
  for (Nodeset* nodeset : nodesets_in(spec)) {
    std::string& named = nodeset->machine.aws.placement_group;
    if (named.empty()) continue;
    if (!groups) groups = NEAP_TRY(site.describe("DescribePlacementGroups", "placementGroupSet", {}));
    const auto group = std::ranges::find_if(
        *groups, [&](const Xml& each) { return each["groupName"].text == named || each["groupId"].text == named; });
    if (group == groups->end()) {
      return fail(
          "not_found",
          fmt::format("the account {} has no placement group {} in {}", site.account, named, site.api->region()),
          "check the name and the region, or write only Enabled: true to have neap make one");
    }
    named = (*group)["groupName"].text;
  }
  return {};
}

Result<bool> own_groups_pass_efa(const Site& site, const AwsMachine& machine) {
  const auto groups =
      NEAP_TRY(site.describe("DescribeSecurityGroups", "securityGroupInfo", {{"group-id", machine.own_groups}}));
  return groups.empty() || std::ranges::any_of(groups, passes_efa);
}

}  // namespace

std::vector<int> efa_cards_of(const Xml& type) {
  const Xml& network = type["networkInfo"];
  if (network["efaSupported"].text != "true") return {};
  std::vector<int> cards(std::max(1, count_in(network["maximumNetworkCards"])), 1);
  for (const Xml& card : network["networkCards"].children) {
    const int index = count_in(card["networkCardIndex"]);
    if (index >= 0 && index < std::ssize(cards) && count_in(card["maximumNetworkInterfaces"]) == 1) cards[index] = 0;
  }
  // Where there are fewer EFAs than cards, the first card is for IP alone.
  const int most = count_in(network["efaInfo"]["maximumEfaInterfaces"]);
  const bool spares_first = most > 1 && most < std::ssize(cards);
  cards[0] = spares_first ? -1 : 0;
  if (most > 0) cards.resize(std::min<std::size_t>(cards.size(), most + (spares_first ? 1 : 0)));
  return cards;
}

bool passes_efa(const Xml& security_group) {
  const auto names_itself = [&](const Xml& rule) {
    return rule["ipProtocol"].text == "-1" && std::ranges::any_of(rule["groups"].children, [&](const Xml& peer) {
             return peer["groupId"].text == security_group["groupId"].text;
           });
  };
  return std::ranges::any_of(security_group["ipPermissions"].children, names_itself) &&
         std::ranges::any_of(security_group["ipPermissionsEgress"].children, names_itself);
}

Result<> add_reserved_types(const Site& site, Spec& spec, const std::optional<Spec>& before) {
  for (Nodeset* nodeset : nodesets_in(spec)) {
    std::vector<std::string>& types = nodeset->machine.instance_types;
    if (!types.empty()) continue;
    const std::string& id = nodeset->machine.aws.reservation.id;
    if (const auto earlier = earlier_user_of(id, before)) {
      types = earlier->instance_types;
    } else if (const auto reservation = NEAP_TRY(describe_reservation(site, id))) {
      types = {(*reservation)["instanceType"].text};
    } else {
      return no_reservation(site, id);
    }
    // After "static" or "dynamic", where a type that the file names has its place.
    for (NodeRange* range : {&nodeset->static_nodes, &nodeset->dynamic_nodes})
      range->features.insert(range->features.begin() + (range->features.empty() ? 0 : 1), types[0]);
  }
  return {};
}

Result<> resolve_hardware(const Site& site, Spec& spec) {
  TypeFacts types = NEAP_TRY(describe_special_types(site, spec));
  for (Machine* machine : machines_in(spec)) {
    if (machine->aws.single_thread) machine->aws.cores = common_cores(*machine, types);
  }
  for (Nodeset* nodeset : nodesets_in(spec)) {
    AwsMachine& aws = nodeset->machine.aws;
    if (!aws.efa || nodeset->machine.instance_types.empty()) continue;
    aws.efa_cards = common_cards(nodeset->machine, types);
    if (aws.efa_cards.size() > 1 && aws.public_address == true) {
      return fail("bad_value",
                  fmt::format("{} has an EFA on each of several network cards, so EC2 gives it no public address",
                              nodeset->name),
                  "remove AssignPublicIp, and use a subnet with a NAT gateway");
    }
    if (!aws.efa_cards.empty()) continue;
    aws.efa = aws.gpu_direct = false;
    if (nodeset->name == "efa") continue;  // then the feature is also its name
    for (NodeRange* range : {&nodeset->static_nodes, &nodeset->dynamic_nodes}) std::erase(range->features, "efa");
  }
  return {};
}

Result<> resolve_capacity(const Site& site, Spec& spec, const std::optional<Spec>& before) {
  NEAP_TRY(name_placement_groups(site, spec));
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      const AwsMachine& aws = nodeset.machine.aws;
      const std::string& id = aws.reservation.id;
      if (id.empty()) continue;
      // Only what is checked: other members are being filled in meanwhile.
      const Group group{.name = GroupName(fmt::format("{}/{}", partition.name, nodeset.name)),
                        .machine = {.instance_types = nodeset.machine.instance_types,
                                    .aws = {.subnets = aws.subnets, .reservation = aws.reservation}}};
      const auto reservation = NEAP_TRY(describe_reservation(site, id));
      if (reservation) NEAP_TRY(check_reservation_fits(site, group, *reservation));
      if (!reservation && !earlier_user_of(id, before)) return no_reservation(site, id);
    }
  }
  return {};
}

Result<std::vector<Finding>> inspect_efa(const Site& site, const Spec& spec) {
  std::vector<Finding> findings;
  const auto groups = groups_of(spec);
  if (std::ranges::none_of(groups, [](const Group& group) { return group.machine.aws.efa; })) return findings;
  TypeFacts types = NEAP_TRY(describe_special_types(site, spec));
  for (const Group& group : groups) {
    const Machine& machine = group.machine;
    if (!machine.aws.efa) continue;
    const auto lacking = std::ranges::find_if(machine.instance_types, [&](const std::string& type) {
      return types.contains(type) && efa_cards_of(types[type]).empty();
    });
    if (lacking != machine.instance_types.end()) {
      findings.push_back({"no_efa", Severity::warning,
                          fmt::format("{} has no EFA, so the nodes of {} go without it", *lacking, group.name),
                          "choose an instance type with EFA, such as c5n.18xlarge, or turn Efa off"});
    } else if (!machine.aws.own_groups.empty() && !NEAP_TRY(own_groups_pass_efa(site, machine.aws))) {
      findings.push_back(
          {"blocked_efa", Severity::error, fmt::format("no security group of {} passes EFA's traffic", group.name),
           fmt::format("give {} an inbound and an outbound rule for all traffic that name the group itself",
                       machine.aws.own_groups[0])});
    }
  }
  return findings;
}

}  // namespace neap::provider::aws
