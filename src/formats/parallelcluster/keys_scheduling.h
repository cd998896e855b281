#pragma once

#include "formats/parallelcluster/keys_common.h"

namespace neap::formats::parallelcluster::keys {

// Shared by queues and their compute resources

inline constexpr Key capacity_type =
    string("CapacityType").one_of("CAPACITY_BLOCK ONDEMAND SPOT").by_default("ONDEMAND").on_aws();
inline constexpr Key custom_slurm_settings = free_map("CustomSlurmSettings").everywhere();
inline constexpr Key gpu_check_keys[] = {boolean("Enabled").everywhere()};
inline constexpr Key health_check_keys[] = {section("Gpu", gpu_check_keys).everywhere()};
inline constexpr Key health_checks = section("HealthChecks", health_check_keys).everywhere();
inline constexpr Key placement_group_keys[] = {boolean("Enabled"), string("Id"), string("Name")};
inline constexpr Key placement_group = section("PlacementGroup", placement_group_keys);
inline constexpr Key reservation_keys[] = {
    string("CapacityReservationId"),
    string("CapacityReservationResourceGroupArn").excluding("CapacityReservationId"),
};
inline constexpr Key reservation = section("CapacityReservationTarget", reservation_keys).on_aws();

// Slurm

inline constexpr std::int64_t largest_weight = 4'294'967'295;
inline constexpr Key efa_keys[] = {boolean("Enabled").by_default("false"), boolean("GdrSupport").by_default("false")};
inline constexpr Key instance_keys[] = {instance_type};
inline constexpr Key resource_networking_keys[] = {placement_group};
inline constexpr Key resource_keys[] = {
    reservation,
    custom_slurm_settings,
    no_multithreading.everywhere(),
    integer("DynamicNodePriority").between(1, largest_weight).by_default("1000").everywhere(),
    section("Efa", efa_keys).on_aws(),
    health_checks,
    instance_type.required_unless("Instances"),
    section("Instances", instance_keys).list().excluding("InstanceType").everywhere(),
    integer("MaxCount").at_least(1).by_default("10").everywhere(),
    integer("MinCount").at_least(0).by_default("0").everywhere(),
    name.everywhere(),
    section("Networking", resource_networking_keys).on_aws(),
    integer("SchedulableMemory").in("MiB").everywhere(),
    number("SpotPrice").at_least(0).on_aws(),
    integer("StaticNodePriority").between(1, largest_weight).by_default("1").everywhere(),
    tags,
};

inline constexpr Key queue_root_volume_keys[] = {volume_encrypted, volume_iops, volume_size, volume_throughput,
                                                 volume_type};
inline constexpr Key queue_storage_keys[] = {ephemeral_volume, section("RootVolume", queue_root_volume_keys).on_aws()};
inline constexpr Key compute_settings_keys[] = {section("LocalStorage", queue_storage_keys).everywhere()};
inline constexpr Key queue_networking_keys[] = {
    additional_security_groups, boolean("AssignPublicIp"), placement_group, proxy, security_groups,
    subnet_ids.list({1, {}}),
};
inline constexpr Key queue_keys[] = {
    string("AllocationStrategy")
        .one_of("lowest-price capacity-optimized price-capacity-optimized prioritized capacity-optimized-prioritized")
        .on_aws(),
    reservation,
    capacity_type,
    section("ComputeResources", resource_keys).list().everywhere(),
    section("ComputeSettings", compute_settings_keys).everywhere(),
    section("CustomActions", boot_action_keys).everywhere(),
    custom_slurm_settings,
    health_checks,
    section("Iam", node_iam_keys).on_aws(),
    node_image,
    boolean("JobExclusiveAllocation").by_default("false").everywhere(),
    name.everywhere(),
    section("Networking", queue_networking_keys).required().on_aws(),
    tags,
};

inline constexpr Key database_keys[] = {
    string("DatabaseName").matching(patterns::database_name).between(1, 64).everywhere(),
    string("PasswordSecretArn").required().matching(patterns::secret_arn).everywhere(),
    string("Uri").required().everywhere(),
    string("UserName").required().everywhere(),
};
inline constexpr Key dns_keys[] = {
    boolean("DisableManagedDns").by_default("false"),
    string("HostedZoneId"),
    boolean("UseEc2Hostnames").by_default("false"),
};
inline constexpr Key slurmdbd_keys[] = {string("Host").required().everywhere(),
                                        integer("Port").by_default("6819").everywhere()};
inline constexpr Key slurm_settings_keys[] = {
    custom_slurm_settings.list(),
    string("CustomSlurmSettingsIncludeFile").everywhere(),
    section("Database", database_keys).everywhere(),
    section("Dns", dns_keys).on_aws(),
    boolean("EnableMemoryBasedScheduling").by_default("false").everywhere(),
    section("ExternalSlurmdbd", slurmdbd_keys).everywhere(),
    string("MungeKeySecretArn").everywhere(),
    string("QueueUpdateStrategy").one_of("DRAIN COMPUTE_FLEET_STOP TERMINATE").by_default("DRAIN").everywhere(),
    integer("ScaledownIdletime").at_least(-1).by_default("10").everywhere(),
};

// AWS Batch

inline constexpr Key batch_resource_keys[] = {
    integer("DesiredvCpus").at_least(0),
    string("InstanceTypes").list().required(),
    integer("MaxvCpus").at_least(1).by_default("10"),
    integer("MinvCpus").at_least(0).by_default("0"),
    name,
    integer("SpotBidPercentage").between(1, 100),
};
inline constexpr Key batch_networking_keys[] = {
    additional_security_groups,
    boolean("AssignPublicIp"),
    security_groups,
    subnet_ids.list({1, 1}),
};
inline constexpr Key batch_queue_keys[] = {
    capacity_type,
    section("ComputeResources", batch_resource_keys).list({1, 1}),
    name,
    section("Networking", batch_networking_keys).required(),
};

inline constexpr Key scheduling_keys[] = {
    section("AwsBatchQueues", batch_queue_keys).list({1, 1}).excluding("SlurmQueues"),
    section("AwsBatchSettings", {}).excluding("SlurmQueues"),
    string("ScalingStrategy")
        .one_of("all-or-nothing best-effort greedy-all-or-nothing")
        .by_default("all-or-nothing")
        .everywhere(),
    string("Scheduler").required().one_of("slurm awsbatch").everywhere(),
    section("SlurmQueues", queue_keys).list().everywhere(),
    section("SlurmSettings", slurm_settings_keys).everywhere(),
};

}  // namespace neap::formats::parallelcluster::keys
