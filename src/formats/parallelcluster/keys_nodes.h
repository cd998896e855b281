#pragma once

// HeadNode and LoginNodes.

#include "formats/parallelcluster/keys_common.h"

namespace neap::formats::parallelcluster::keys {

inline constexpr Key allowed_ips = string("AllowedIps").matching(patterns::address_range);
inline constexpr Key dcv_keys[] = {
    allowed_ips.by_default("0.0.0.0/0"),
    boolean("Enabled"),
    integer("Port").by_default("8443"),
};

inline constexpr Key head_efs_keys[] = {boolean("Encrypted").by_default("false")};
inline constexpr Key head_imds_keys[] = {boolean("Secured").by_default("true")};
inline constexpr Key head_networking_keys[] = {
    additional_security_groups,
    boolean_or_string("ElasticIp"),
    proxy,
    security_groups,
    string("SubnetId").required().matching(patterns::subnet_id),
};
inline constexpr Key head_root_volume_keys[] = {
    boolean("DeleteOnTermination").by_default("true"),
    volume_encrypted,
    volume_iops,
    volume_size,
    volume_throughput,
    volume_type.one_of(volume_types),
};
inline constexpr Key head_storage_keys[] = {ephemeral_volume, section("RootVolume", head_root_volume_keys).on_aws()};
inline constexpr Key head_ssh_keys[] = {allowed_ips.by_default("0.0.0.0/0"), string("KeyName")};
inline constexpr Key head_node_keys[] = {
    section("CustomActions", all_action_keys).everywhere(),
    section("Dcv", dcv_keys),
    no_multithreading.on_aws(),
    section("Iam", node_iam_keys).on_aws(),
    node_image,
    section("Imds", head_imds_keys).on_aws(),
    instance_type,
    section("LocalStorage", head_storage_keys).everywhere(),
    section("Networking", head_networking_keys).required().on_aws(),
    section("SharedStorageEfsSettings", head_efs_keys).on_aws(),
    string("SharedStorageType").one_of("Ebs Efs").by_default("Ebs").on_aws(),
    section("Ssh", head_ssh_keys).on_aws(),
};

inline constexpr Key pool_iam_keys[] = {additional_policies, instance_profile, instance_role};
inline constexpr Key pool_networking_keys[] = {
    additional_security_groups,
    proxy,
    security_groups,
    subnet_ids.list({1, 1}),
};
inline constexpr Key pool_ssh_keys[] = {allowed_ips, string("KeyName")};
inline constexpr Key pool_keys[] = {
    integer("Count").required().at_least(0).everywhere(),
    section("CustomActions", all_action_keys).everywhere(),
    section("Dcv", dcv_keys),
    integer("GracetimePeriod").between(3, 120).by_default("10").everywhere(),
    section("Iam", pool_iam_keys).on_aws(),
    node_image,
    instance_type,
    name.everywhere(),
    section("Networking", pool_networking_keys).required().on_aws(),
    section("Ssh", pool_ssh_keys).on_aws(),
};
inline constexpr Key login_nodes_keys[] = {section("Pools", pool_keys).list().required().everywhere()};

}  // namespace neap::formats::parallelcluster::keys
