#include "formats/parallelcluster/translate.h"

#include <algorithm>

#include "formats/parallelcluster/keys_common.h"
#include "formats/parallelcluster/machines.h"
#include "formats/parallelcluster/names.h"
#include "formats/parallelcluster/services.h"
#include "formats/parallelcluster/slurm_settings.h"
#include "formats/parallelcluster/storage.h"

namespace neap::formats::parallelcluster {
namespace {

constexpr auto stand_in_type = "c5.large";

std::string text_of(const Setting& setting) { return setting.text().value_or(""); }
int count_of(const Setting& setting) { return static_cast<int>(setting.integer().value_or(0)); }

template <class Enum>
Enum choice_of(const Setting& setting, std::initializer_list<Enum> all) {
  const auto chosen = std::ranges::find(all, text_of(setting), [](Enum each) { return name_of(each); });
  return chosen == all.end() ? *all.begin() : *chosen;
}

std::string default_user(std::string_view os) {
  for (const auto* const family : {"ubuntu", "rocky", "centos"}) {
    if (os.starts_with(family)) return family;
  }
  return "ec2-user";
}

std::vector<std::string> features_of(const Nodeset& nodeset, std::string_view lifetime, bool has_efa) {
  std::vector<std::string> features;
  const auto add = [&](std::string_view feature) {
    if (std::ranges::count(features, feature) == 0) features.emplace_back(feature);
  };
  add(lifetime);
  if (nodeset.machine.instance_types.size() == 1) add(nodeset.machine.instance_types.front());
  add(nodeset.name);
  if (has_efa) add("efa");
  return features;
}

Nodeset read_nodeset(const Setting& resource, std::string_view queue, Machine machine, Report& report) {
  Nodeset nodeset{.name = text_of(resource["Name"]),
                  .machine = std::move(machine),
                  .multithreading = !resource["DisableSimultaneousMultithreading"].is_true(),
                  .settings = read_resource_settings(resource, report)};
  const bool has_efa = resource["Efa"]["Enabled"].is_true();
  nodeset.static_nodes = {.prefix = static_prefix(queue, nodeset.name),
                          .count = count_of(resource["MinCount"]),
                          .weight = resource["StaticNodePriority"].integer().value_or(0),
                          .features = features_of(nodeset, "static", has_efa)};
  nodeset.dynamic_nodes = {.prefix = dynamic_prefix(queue, nodeset.name),
                           .count = count_of(resource["MaxCount"]) - nodeset.static_nodes.count,
                           .weight = resource["DynamicNodePriority"].integer().value_or(0),
                           .features = features_of(nodeset, "dynamic", has_efa)};
  if (const Setting memory = resource["SchedulableMemory"]; memory.is_set())
    nodeset.schedulable_memory_mib = count_of(memory);
  return nodeset;
}

Partition read_partition(const Setting& queue, Reading& reading, Report& report) {
  Partition partition{.name = text_of(queue["Name"]),
                      .exclusive = queue["JobExclusiveAllocation"].is_true(),
                      .settings = read_queue_settings(queue, report)};
  Machine machine{
      .actions = read_actions(queue["CustomActions"], reading.scripts, report),
      .scratch = read_scratch(queue["ComputeSettings"]["LocalStorage"]["EphemeralVolume"]["MountDir"], report)};
  for (const Setting& resource : queue["ComputeResources"].items()) {
    machine.instance_types = read_instance_types(resource, reading.instance_types, report);
    partition.nodesets.push_back(read_nodeset(resource, partition.name, machine, report));
  }
  return partition;
}

Scheduling read_scheduling(const Setting& file, Reading& reading, Report& report) {
  const Setting slurm = file["Scheduling"]["SlurmSettings"];
  Scheduling scheduling{
      .boot_timeout = std::chrono::seconds(count_of(file["DevSettings"]["Timeouts"]["ComputeNodeBootstrapTimeout"])),
      .by_memory = slurm["EnableMemoryBasedScheduling"].is_true(),
      .settings = read_global_settings(slurm, report)};
  if (const Setting included = slurm["CustomSlurmSettingsIncludeFile"]; included.is_set()) {
    scheduling.included.source = read_source(included, report).value_or("");
    reading.include_file = report.place(included.value_position());
  }
  if (const int idle = count_of(slurm["ScaledownIdletime"]); idle >= 0)
    scheduling.idle_time = std::chrono::minutes(idle);
  for (const Setting& queue : file["Scheduling"]["SlurmQueues"].items()) {
    scheduling.partitions.push_back(read_partition(queue, reading, report));
  }
  if (!scheduling.partitions.empty()) scheduling.partitions.front().is_default = true;
  return scheduling;
}

Machine read_machine(const Setting& owner, std::string scratch, Reading& reading, Report& report) {
  return {.instance_types = read_instance_types(owner, reading.instance_types, report),
          .actions = read_actions(owner["CustomActions"], reading.scripts, report),
          .scratch = std::move(scratch)};
}

std::vector<LoginPool> read_login_pools(const Setting& list, Reading& reading, Report& report) {
  std::vector<LoginPool> pools;
  for (const Setting& pool : list.items()) {
    Machine machine = read_machine(pool, std::string(keys::scratch_dir.default_value), reading, report);
    pools.push_back({text_of(pool["Name"]), count_of(pool["Count"]), std::move(machine),
                     std::chrono::minutes(count_of(pool["GracetimePeriod"]))});
  }
  return pools;
}

}  // namespace

Reading translate(const Setting& file, Report& report) {
  Reading reading;
  Spec spec;
  spec.user = default_user(text_of(file["Image"]["Os"]));
  spec.user_has_sudo = !file["DeploymentSettings"]["DisableSudoAccessForDefaultUser"].is_true();

  const Setting head = file["HeadNode"];
  spec.head =
      read_machine(head, read_scratch(head["LocalStorage"]["EphemeralVolume"]["MountDir"], report), reading, report);
  spec.head_boot_timeout = std::chrono::seconds(count_of(file["DevSettings"]["Timeouts"]["HeadNodeBootstrapTimeout"]));
  spec.login_pools = read_login_pools(file["LoginNodes"]["Pools"], reading, report);
  spec.scheduling = read_scheduling(file, reading, report);
  spec.scaling = choice_of(file["Scheduling"]["ScalingStrategy"],
                           {Scaling::all_or_nothing, Scaling::greedy_all_or_nothing, Scaling::best_effort});
  spec.update_strategy =
      choice_of(file["Scheduling"]["SlurmSettings"]["QueueUpdateStrategy"],
                {UpdateStrategy::drain, UpdateStrategy::terminate, UpdateStrategy::compute_fleet_stop});
  spec.mounts = read_mounts(file["SharedStorage"], report);
  spec.disposable = disposable_storage(file["SharedStorage"]);
  check_scratch_is_not_shared(file["SharedStorage"], spec, report);
  reading.spec = std::move(spec);
  read_own_settings(file["Neap"], reading, report);
  read_own_services(file["Neap"], reading, report);
  read_services(file, reading, report);
  return reading;
}

void use_stand_in_types(const Setting& file, Spec& spec, Report& report) {
  auto partition = spec.scheduling.partitions.begin();
  for (const Setting& queue : file["Scheduling"]["SlurmQueues"].items()) {
    auto next = partition++->nodesets.begin();
    for (const Setting& resource : queue["ComputeResources"].items()) {
      Nodeset& nodeset = *next++;
      const Setting id = resource["CapacityReservationTarget"]["CapacityReservationId"];
      if (!id.is_set() || !nodeset.machine.instance_types.empty()) continue;
      nodeset.machine.instance_types = {stand_in_type};
      nodeset.static_nodes.features = features_of(nodeset, "static", resource["Efa"]["Enabled"].is_true());
      nodeset.dynamic_nodes.features = features_of(nodeset, "dynamic", resource["Efa"]["Enabled"].is_true());
      report.warning(id.position(),
                     {"unsupported",
                      fmt::format("{} has its instance type from a reservation, which neap cannot ask; it uses {}",
                                  resource.path(), stand_in_type),
                      "add the reservation's InstanceType"});
    }
  }
}

void read_own_settings(const Setting& neap, Reading& reading, const Report& report) {
  Spec& spec = *reading.spec;
  spec.provider = parse_provider(text_of(neap["Provider"])).value_or(spec.provider);
  spec.scheduling.fast_start = neap["FastStart"].is_true();
  spec.hold_failed_nodes = std::chrono::minutes(count_of(neap["HoldFailedNodes"]));
  if (const Setting image = neap["Local"]["Image"]; image.is_set()) {
    spec.local.image = text_of(image);
    reading.local_image = report.place(image.value_position());
  }
}

}  // namespace neap::formats::parallelcluster
