#pragma once

// The sections of an image configuration.

#include "formats/parallelcluster/keys_common.h"

namespace neap::formats::parallelcluster::keys {

inline constexpr Key component_keys[] = {string("Type").one_of("arn script"), string("Value")};
inline constexpr Key build_iam_keys[] = {
    additional_policies,  string("CleanupLambdaRole").matching(patterns::role_arn), instance_profile, instance_role,
    permissions_boundary,
};
inline constexpr Key disabled_by_default_keys[] = {boolean("Enabled").by_default("false")};
inline constexpr Key installation_keys[] = {section("LustreClient", enabled_by_default_keys),
                                            section("NvidiaSoftware", disabled_by_default_keys)};
inline constexpr Key build_keys[] = {
    section("Components", component_keys).list(),
    section("Iam", build_iam_keys),
    section("Imds", imds_keys),
    section("Installation", installation_keys),
    instance_type,
    string("ParentImage").required().matching(patterns::parent_image),
    string("SecurityGroupIds").list().matching(patterns::security_group_id),
    string("SubnetId").matching(patterns::subnet_id),
    tags,
    section("UpdateOsPackages", enabled_keys),
};

inline constexpr Key distribution_keys[] = {string("LaunchPermission").matching(patterns::json_text),
                                            string("Regions").matching(patterns::region_list)};
inline constexpr Key build_dev_keys[] = {
    string("AwsBatchCliPackage"),
    string("CincInstallerUrl"),
    cookbook,
    boolean("DisableKernelUpdate").by_default("false"),
    boolean("DisablePclusterComponent").by_default("false"),
    boolean("DisableValidateAndTest").by_default("true"),
    section("DistributionConfiguration", distribution_keys),
    string("NodePackage"),
    boolean("TerminateInstanceOnFailure").by_default("true"),
};

inline constexpr Key built_volume_keys[] = {boolean("Encrypted").by_default("false"), string("KmsKeyId"), volume_size};
inline constexpr Key built_image_keys[] = {string("Name").between(0, 99), section("RootVolume", built_volume_keys),
                                           tags};
inline constexpr Key build_deployment_keys[] = {lambda_vpc};

inline constexpr Key builder_gcp_keys[] = {
    string("Family"),         string("Project"),    boolean("PublicIp").by_default("true"),
    string("ServiceAccount"), string("Subnetwork"), string("Zone"),
};
inline constexpr Key builder_local_keys[] = {boolean("HostNetwork").by_default("false")};
inline constexpr Key builder_keys[] = {
    section("Gcp", builder_gcp_keys),
    section("Local", builder_local_keys),
    string("Provider").one_of("local aws gcp").by_default("aws"),
    integer("Timeout").in("seconds").between(1, 86400).by_default("10800"),
};

inline constexpr Key image_file_keys[] = {
    section("Build", build_keys).required(),
    string("CustomS3Bucket"),
    section("DeploymentSettings", build_deployment_keys),
    section("DevSettings", build_dev_keys),
    section("Image", built_image_keys),
    section("Neap", builder_keys),
    string("Region"),
};

}  // namespace neap::formats::parallelcluster::keys
