#include "provider/aws/capacity/launch.h"

#include "provider/aws/marks.h"

namespace neap::provider::aws {

ResourceKey placement_group_of(const Group& group) { return {kind::placement_group, group.name.text()}; }

std::string placement_group_name(const Desired& desired, const Group& group) {
  return physical_name(desired, group.name.text());
}

Parameters capacity_data(const Desired& desired, const Group& group) {
  const AwsMachine& machine = group.machine.aws;
  Parameters data;
  if (machine.new_placement_group) data["Placement.GroupName"] = placement_group_name(desired, group);
  if (!machine.placement_group.empty()) data["Placement.GroupName"] = machine.placement_group;
  if (machine.cores > 0)
    add_members(data, "CpuOptions", {{"CoreCount", std::to_string(machine.cores)}, {"ThreadsPerCore", "1"}});
  if (machine.detailed_monitoring) data["Monitoring.Enabled"] = "true";
  const std::string target = "CapacityReservationSpecification.CapacityReservationTarget.CapacityReservation";
  if (!machine.reservation.id.empty()) data[target + "Id"] = machine.reservation.id;
  if (!machine.reservation.group.empty()) data[target + "ResourceGroupArn"] = machine.reservation.group;
  if (machine.reservation.is_block) data["InstanceMarketOptions.MarketType"] = "capacity-block";
  return data;
}

Parameters interface_data(const AwsMachine& machine, const std::vector<std::string>& security_groups) {
  Parameters data;
  int number = 0;
  const auto add = [&](Parameters interface) {
    interface["DeleteOnTermination"] = "true";
    add_list(interface, "SecurityGroupId", security_groups);
    add_members(data, fmt::format("NetworkInterface.{}", ++number), interface);
  };
  const std::vector<int>& cards = machine.efa_cards;
  Parameters primary{{"DeviceIndex", "0"}};
  if (!cards.empty() && cards[0] >= 0) primary["InterfaceType"] = "efa";
  if (machine.public_address) primary["AssociatePublicIpAddress"] = fmt::format("{}", *machine.public_address);
  if (cards.size() > 1) primary.erase("AssociatePublicIpAddress");  // EC2 gives none, and takes no word on it
  add(primary);
  // These have no address, so the node keeps its one name and needs no routes of its own.
  for (std::size_t card = 1; card < cards.size(); ++card) {
    if (cards[card] < 0) continue;
    add({{"NetworkCardIndex", std::to_string(card)},
         {"DeviceIndex", std::to_string(cards[card])},
         {"InterfaceType", "efa-only"}});
  }
  return data;
}

std::string capacity_settings(const AwsMachine& machine) {
  const NodeConfig settings{.machine = {.aws = {.placement_group = machine.placement_group,
                                                .new_placement_group = machine.new_placement_group,
                                                .efa_cards = machine.efa_cards,
                                                .cores = machine.cores,
                                                .reservation = machine.reservation,
                                                .detailed_monitoring = machine.detailed_monitoring}}};
  return settings == NodeConfig{} ? "" : digest_of(settings);
}

}  // namespace neap::provider::aws
