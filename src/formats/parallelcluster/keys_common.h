#pragma once

// Keys that occur in more than one place.

#include "formats/directories.h"
#include "formats/parallelcluster/key.h"
#include "formats/parallelcluster/patterns.h"

namespace neap::formats::parallelcluster::keys {

inline constexpr Key name = string("Name").required();
inline constexpr Key instance_type = string("InstanceType").required().everywhere();
inline constexpr Key mount_dir =
    string("MountDir").matching(patterns::directory).tolerating(is_usable_directory).everywhere();
inline constexpr Key no_multithreading = boolean("DisableSimultaneousMultithreading").by_default("false");

inline constexpr Key enabled_keys[] = {boolean("Enabled")};
inline constexpr Key enabled_by_default_keys[] = {boolean("Enabled").by_default("true")};

inline constexpr Key tag_keys[] = {
    string("Key").required().between(0, 128),
    string("Value").required().between(0, 256).verbatim(),
};
inline constexpr Key tags = section("Tags", tag_keys).list().on_aws();

inline constexpr Key custom_ami = string("CustomAmi").matching(patterns::image_id).on_local().on_aws();
inline constexpr Key node_image_keys[] = {custom_ami};
inline constexpr Key node_image = section("Image", node_image_keys).on_local().on_aws();

// Custom actions

inline constexpr Key script = string("Script").required().everywhere();
inline constexpr Key args = string("Args").list().verbatim().everywhere();
inline constexpr Key step_keys[] = {script, args};
inline constexpr Key action_keys[] = {
    script.required_unless("Sequence"),
    args,
    section("Sequence", step_keys).list().excluding("Script Args").everywhere(),
};
inline constexpr Key on_node_start = section("OnNodeStart", action_keys).everywhere();
inline constexpr Key on_node_configured = section("OnNodeConfigured", action_keys).everywhere();
inline constexpr Key boot_action_keys[] = {on_node_start, on_node_configured};
inline constexpr Key all_action_keys[] = {on_node_start, on_node_configured,
                                          section("OnNodeUpdated", action_keys).everywhere()};

// Identity

inline constexpr Key policy_keys[] = {string("Policy").required().matching(patterns::policy_arn)};
inline constexpr Key additional_policies = section("AdditionalIamPolicies", policy_keys).list();
inline constexpr Key instance_profile =
    string("InstanceProfile").matching(patterns::instance_profile_arn).excluding("AdditionalIamPolicies");
inline constexpr Key instance_role =
    string("InstanceRole").matching(patterns::role_arn).excluding("AdditionalIamPolicies InstanceProfile");
inline constexpr Key s3_access_keys[] = {
    string("BucketName").required().matching(patterns::bucket_name),
    boolean("EnableWriteAccess").by_default("false"),
    string("KeyName"),
};
inline constexpr Key node_iam_keys[] = {
    additional_policies,
    instance_profile,
    instance_role,
    section("S3Access", s3_access_keys).list().excluding("InstanceProfile InstanceRole"),
};

// Networking

inline constexpr Key subnet_ids = string("SubnetIds").required().matching(patterns::subnet_id);
inline constexpr Key security_groups = string("SecurityGroups").list().matching(patterns::security_group_id);
inline constexpr Key additional_security_groups =
    string("AdditionalSecurityGroups").list().matching(patterns::security_group_id).excluding("SecurityGroups");
inline constexpr Key proxy_keys[] = {string("HttpProxyAddress")};
inline constexpr Key proxy = section("Proxy", proxy_keys);

// Disks

inline constexpr std::string_view volume_types = "standard io1 io2 gp2 st1 sc1 gp3";
inline constexpr Key volume_type = string("VolumeType").by_default("gp3");
inline constexpr Key volume_encrypted = boolean("Encrypted").by_default("true");
inline constexpr Key volume_iops = integer("Iops");
inline constexpr Key volume_size = integer("Size").in("GiB");
inline constexpr Key volume_throughput = integer("Throughput");

inline constexpr Key scratch_dir = mount_dir.by_default("/scratch");
inline constexpr Key ephemeral_volume_keys[] = {scratch_dir};
inline constexpr Key ephemeral_volume = section("EphemeralVolume", ephemeral_volume_keys).everywhere();

// Also in image configurations

inline constexpr Key lambda_vpc_keys[] = {
    string("SecurityGroupIds").list({1, 5}).required().matching(patterns::security_group_id),
    subnet_ids.list({1, 16}),
};
inline constexpr std::string_view no_lambda = "neap runs no Lambda functions";
inline constexpr Key lambda_vpc = section("LambdaFunctionsVpcConfig", lambda_vpc_keys).needless(no_lambda);
inline constexpr Key cookbook_keys[] = {string("ChefCookbook"),
                                        string("ExtraChefAttributes").matching(patterns::json_text)};
inline constexpr Key cookbook =
    section("Cookbook", cookbook_keys).needless("neap runs no Chef; CustomActions set a node up");
inline constexpr Key permissions_boundary = string("PermissionsBoundary").matching(patterns::policy_arn);
inline constexpr Key imds_keys[] = {string("ImdsSupport").one_of("v1.0 v2.0").by_default("v2.0")};

}  // namespace neap::formats::parallelcluster::keys
