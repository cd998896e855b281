#include "provider/gcp/machine_body.h"

namespace neap::provider::gcp {
namespace {

constexpr auto scope_prefix = "https://www.googleapis.com/auth/";

Value disk_of(const Desired& desired, const GcpDisk& disk, const std::string& image) {
  if (disk.type == "local-ssd") {
    return object({{"type", "SCRATCH"},
                   {"interface", "NVME"},
                   {"autoDelete", true},
                   {"deviceName", disk.device},
                   {"initializeParams", object({{"diskType", disk.type}})}});
  }
  const Stamp kept{desired.spec.name, extra_disk, {desired.incarnation, Deletion::keep}};
  return object({{"type", "PERSISTENT"},
                 {"boot", only_if(!image.empty())},
                 {"autoDelete", !disk.outlives_instance},
                 {"deviceName", disk.device},
                 {"diskEncryptionKey", encryption_of(disk)},
                 {"initializeParams", object({{"sourceImage", image},
                                              {"diskType", disk.type},
                                              {"diskSizeGb", large(disk.size_gb)},
                                              {"description", only_if(disk.outlives_instance, description_of(kept))},
                                              {"labels", marked_labels(disk.labels, desired.spec.name)},
                                              {"resourceManagerTags", disk.resource_tags}})}});
}

Value interface_of(const GcpInterface& interface) {
  const Value outside = object({{"name", "external-nat"},
                                {"type", "ONE_TO_ONE_NAT"},
                                {"natIP", interface.public_address},
                                {"networkTier", interface.network_tier}});
  return object({{"subnetwork", interface.subnetwork},
                 {"nicType", interface.nic_type},
                 {"stackType", interface.stack_type},
                 {"queueCount", unless_zero(interface.queue_count)},
                 {"accessConfigs", only_if(interface.is_public, list_of(outside))}});
}

Value scheduling_of(const GcpMachine& machine) {
  const bool is_spot = machine.market == GcpMarket::spot;
  const bool is_standard = machine.market == GcpMarket::standard;
  return object({{"provisioningModel", only_if(is_spot, "SPOT")},
                 {"preemptible", only_if(!is_standard)},
                 {"automaticRestart", is_standard && !machine.is_compact},
                 {"instanceTerminationAction", only_if(is_spot, machine.termination_action)},
                 {"onHostMaintenance", is_standard ? machine.on_host_maintenance : "TERMINATE"},
                 {"maintenanceInterval", machine.maintenance_interval}});
}

Value identity_of(const GcpMachine& machine, const std::string& account) {
  std::vector<std::string> scopes = machine.scopes;
  if (scopes.empty()) scopes.emplace_back("cloud-platform");
  for (auto& scope : scopes) {
    if (!scope.contains("://")) scope.insert(0, scope_prefix);
  }
  return only_if(!account.empty(), list_of(object({{"email", account}, {"scopes", scopes}})));
}

Value shield_of(const std::optional<GcpShield>& shield) {
  if (!shield) return {};
  return object({{"enableSecureBoot", shield->secure_boot},
                 {"enableVtpm", shield->vtpm},
                 {"enableIntegrityMonitoring", shield->integrity_monitoring}});
}

}  // namespace

std::string account_id(const ClusterName& cluster, Role role) {
  return fmt::format("{}-{}", stem_of(cluster), role == Role::head ? "head" : role == Role::login ? "user" : "node");
}

std::string account_email(std::string_view project, std::string_view id) {
  // "example.com:app" gives "app.example.com".
  const auto colon = project.find(':');
  if (colon == std::string_view::npos) return fmt::format("{}@{}.iam.gserviceaccount.com", id, project);
  return fmt::format("{}@{}.{}.iam.gserviceaccount.com", id, project.substr(colon + 1), project.substr(0, colon));
}

std::string account_of(const Spec& spec, const Group& group) {
  const std::string& own = group.machine.gcp.account;
  return own.empty() ? account_email(spec.gcp.project, account_id(spec.name, group.role)) : own;
}

Value encryption_of(const GcpDisk& disk) {
  return object({{"kmsKeyName", disk.key}, {"kmsKeyServiceAccount", disk.key_account}});
}

Value properties_of(const Desired& desired, const GcpMachine& machine, const std::string& type,
                    const std::string& account) {
  Value::List disks{disk_of(desired, machine.boot, machine.image)};
  for (const GcpDisk& disk : machine.disks) disks.push_back(disk_of(desired, disk, ""));
  Value::List interfaces;
  for (const GcpInterface& interface : machine.interfaces) interfaces.push_back(interface_of(interface));
  const Value reservation = object({{"consumeReservationType", "SPECIFIC_RESERVATION"},
                                    {"key", "compute.googleapis.com/reservation-name"},
                                    {"values", list_of(machine.reservation)}});
  const Value accelerators =
      object({{"acceleratorType", machine.accelerator_type}, {"acceleratorCount", machine.accelerators}});
  const Value confidential =
      object({{"enableConfidentialCompute", true}, {"confidentialInstanceType", machine.confidential_type}});
  const Value properties =
      object({{"machineType", type},
              {"disks", disks},
              {"networkInterfaces", interfaces},
              {"canIpForward", only_if(machine.can_forward)},
              {"tags", object({{"items", machine.network_tags}})},
              {"networkPerformanceConfig",
               only_if(machine.tier_1_bandwidth, object({{"totalEgressBandwidthTier", "TIER_1"}}))},
              {"scheduling", scheduling_of(machine)},
              {"reservationAffinity", only_if(!machine.reservation.empty(), reservation)},
              {"guestAccelerators", only_if(machine.accelerators > 0, list_of(accelerators))},
              {"advancedMachineFeatures", object({{"threadsPerCore", unless_zero(machine.threads_per_core)}})},
              {"minCpuPlatform", machine.min_cpu_platform},
              {"shieldedInstanceConfig", shield_of(machine.shield)},
              {"confidentialInstanceConfig", only_if(!machine.confidential_type.empty(), confidential)},
              {"serviceAccounts", identity_of(machine, account)},
              {"resourceManagerTags", machine.resource_tags}});
  return properties.with(Value::parse(machine.overrides).value_or(Value::Members{}))
      .with(Value::Members{{"metadata", {}}});
}

Value in_zone(const Value& properties, std::string_view zone) {
  const auto linked = [&](std::string_view collection, const Value& name) {
    return name.text().contains('/') ? name : Value(fmt::format("zones/{}/{}/{}", zone, collection, name.text()));
  };
  Value::List disks;
  for (const Value& disk : properties["disks"].items()) {
    const Value& type = disk["initializeParams"]["diskType"];
    const Value linking = object({{"initializeParams", object({{"diskType", linked("diskTypes", type)}})}});
    disks.push_back(type.exists() ? disk.with(linking) : disk);
  }
  Value::List accelerators;
  for (const Value& each : properties["guestAccelerators"].items())
    accelerators.push_back(
        each.with(object({{"acceleratorType", linked("acceleratorTypes", each["acceleratorType"])}})));
  return properties.with(Value::Members{{"resourceManagerTags", {}}})
      .with(object({{"machineType", linked("machineTypes", properties["machineType"])},
                    {"disks", disks},
                    {"guestAccelerators", accelerators},
                    {"params", object({{"resourceManagerTags", properties["resourceManagerTags"]}})}}));
}

Value metadata_of(const GcpMachine& machine, std::string startup_script) {
  Labels all = machine.metadata;
  const Value overrides = Value::parse(machine.overrides).value_or(Value());
  for (const Value& item : overrides["metadata"]["items"].items())
    all.emplace(item["key"].text(), item["value"].text());
  all["startup-script"] = std::move(startup_script);
  Value::List items;
  for (const auto& [key, value] : all) items.emplace_back(Value::Members{{"key", key}, {"value", value}});
  return object({{"items", items}});
}

}  // namespace neap::provider::gcp
