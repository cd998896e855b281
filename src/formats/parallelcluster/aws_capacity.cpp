#include "formats/parallelcluster/aws_capacity.h"

namespace neap::formats::parallelcluster {
namespace {

// A compute resource's section takes the place of its queue's, whole.
Setting nearest_section(const Setting& own, const Setting& inherited) {
  return own.children().empty() ? inherited : own;
}

void add_placement(const Setting& queue, const Setting& resource, AwsMachine& machine) {
  const Setting group =
      nearest_section(resource["Networking"]["PlacementGroup"], queue["Networking"]["PlacementGroup"]);
  if (group["Enabled"].is_set() && !group["Enabled"].is_true()) return;
  machine.placement_group = group["Id"].text().value_or(group["Name"].text().value_or(""));
  machine.new_placement_group = machine.placement_group.empty() && group["Enabled"].is_true();
}

void add_efa(const Setting& efa, AwsMachine& machine, Report& report) {
  machine.efa = efa["Enabled"].is_true();
  machine.gpu_direct = machine.efa && efa["GdrSupport"].is_true();
  if (machine.efa || !efa["GdrSupport"].is_true()) return;
  report.warning(efa["GdrSupport"].position(),
                 {"no_effect", fmt::format("{} has no effect without EFA", efa["GdrSupport"].path()),
                  "add Enabled: true, or remove it"});
}

void add_reservation(const Setting& queue, const Setting& resource, Machine& machine, Report& report) {
  const Setting target = nearest_section(resource["CapacityReservationTarget"], queue["CapacityReservationTarget"]);
  const Setting capacity = queue["CapacityType"];
  const AwsReservation reservation{.id = target["CapacityReservationId"].text().value_or(""),
                                   .group = target["CapacityReservationResourceGroupArn"].text().value_or(""),
                                   .is_block = capacity.text() == "CAPACITY_BLOCK"};
  if (reservation.is_block && reservation.id.empty()) {
    report.error(resource.position(),
                 {"missing_key", fmt::format("{} is in a Capacity Block, but does not say which", resource.path()),
                  "add CapacityReservationTarget.CapacityReservationId"});
  }
  if (!machine.aws.spot) {
    machine.aws.reservation = reservation;
  } else if (machine.instance_types.empty()) {
    report.error(target.position(), {"conflicting_keys", fmt::format("{} cannot serve Spot instances", target.path()),
                                     "set the queue's CapacityType to ONDEMAND"});
  } else if (!target.children().empty()) {
    report.warning(target.position(), {"no_effect", fmt::format("{} has no effect on Spot instances", target.path()),
                                       "remove it, or set the queue's CapacityType to ONDEMAND"});
  }
}

}  // namespace

void add_aws_capacity(const Setting& file, Spec& spec, Report& report) {
  spec.head.aws.single_thread = file["HeadNode"]["DisableSimultaneousMultithreading"].is_true();
  auto partition = spec.scheduling.partitions.begin();
  for (const Setting& queue : file["Scheduling"]["SlurmQueues"].items()) {
    auto nodeset = partition++->nodesets.begin();
    for (const Setting& resource : queue["ComputeResources"].items()) {
      Machine& machine = nodeset->machine;
      machine.aws.single_thread = !nodeset++->multithreading;
      machine.aws.detailed_monitoring = file["Monitoring"]["DetailedMonitoring"].is_true();
      add_placement(queue, resource, machine.aws);
      add_efa(resource["Efa"], machine.aws, report);
      add_reservation(queue, resource, machine, report);
    }
  }
}

}  // namespace neap::formats::parallelcluster
