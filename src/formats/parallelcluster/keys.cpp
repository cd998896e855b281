#include "formats/parallelcluster/keys.h"

#include <array>

#include "formats/parallelcluster/keys_image.h"
#include "formats/parallelcluster/keys_nodes.h"
#include "formats/parallelcluster/keys_scheduling.h"
#include "formats/parallelcluster/keys_storage.h"

namespace neap::formats::parallelcluster::keys {
namespace {

constexpr Key intel_keys[] = {boolean("IntelHpcPlatform").by_default("false")};
constexpr Key package_keys[] = {section("IntelSoftware", intel_keys)};

constexpr Key deployment_keys[] = {
    string("DefaultUserHome").one_of("Shared Local").by_default("Shared").on_aws(),
    boolean("DisableSudoAccessForDefaultUser").by_default("false").everywhere(),
    lambda_vpc,
};

constexpr Key image_filter_keys[] = {string("Owner").by_default("amazon"), tags};
constexpr Key timeout_keys[] = {
    integer("ComputeNodeBootstrapTimeout").at_least(1).by_default("2100").everywhere(),
    integer("HeadNodeBootstrapTimeout").at_least(1).by_default("2100").everywhere(),
};
constexpr Key dev_keys[] = {
    section("AmiSearchFilters", image_filter_keys).on_aws(),
    string("AwsBatchCliPackage").needless("neap has no AWS Batch scheduler"),
    string("ClusterTemplate").needless("neap makes no CloudFormation stack"),
    boolean("ComputeStartupTimeMetricEnabled").by_default("false").needless("neap events has each node's times"),
    cookbook,
    string("InstanceTypesData").matching(patterns::json_text).needless("neap asks EC2 about every instance type"),
    string("NodePackage").needless("neap's controller takes the place of ParallelCluster's node daemons"),
    section("Timeouts", timeout_keys).everywhere(),
};

constexpr Key directory_keys[] = {
    free_map("AdditionalSssdConfigs").everywhere(),
    string("DomainAddr").required().everywhere(),
    string("DomainName").required().everywhere(),
    string("DomainReadOnlyUser").required().everywhere(),
    boolean("GenerateSshKeysForUsers").by_default("true").everywhere(),
    string("LdapAccessFilter").everywhere(),
    string("LdapTlsCaCert").everywhere(),
    string("LdapTlsReqCert").one_of("never allow try demand hard").by_default("hard").everywhere(),
    string("PasswordSecretArn").required().matching(patterns::secret_or_parameter_arn).everywhere(),
};

constexpr Key role_keys[] = {string("LambdaFunctionsRole")};
constexpr Key iam_keys[] = {
    permissions_boundary,
    string("ResourcePrefix"),
    section("Roles", role_keys).needless(no_lambda),
};

constexpr bool is_retired_os(std::string_view os) {
  return os == "centos7" || os == "ubuntu1804" || os == "ubuntu2004";
}
constexpr Key image_keys[] = {
    custom_ami,
    string("Os")
        .required()
        .one_of("alinux2 alinux2023 ubuntu2204 ubuntu2404 rhel8 rocky8 rhel9 rocky9")
        .tolerating(is_retired_os)
        .everywhere(),
};

constexpr Key dashboard_keys[] = {section("CloudWatch", enabled_by_default_keys)};
constexpr Key cloudwatch_log_keys[] = {
    string("DeletionPolicy").one_of("Delete Retain").by_default("Retain"),
    boolean("Enabled").by_default("true"),
    integer("RetentionInDays").one_of("0 1 3 5 7 14 30 60 90 120 150 180 365 400 545 731 1827 3653").by_default("180"),
};
constexpr Key log_keys[] = {section("CloudWatch", cloudwatch_log_keys), section("Rotation", enabled_by_default_keys)};
constexpr Key monitoring_keys[] = {
    section("Alarms", enabled_by_default_keys),
    section("Dashboards", dashboard_keys),
    boolean("DetailedMonitoring").by_default("false"),
    section("Logs", log_keys),
};

constexpr Key neap_local_keys[] = {string("Image").between(1, 4095).on_local()};
constexpr Key user_keys[] = {
    string("Name").required().matching(patterns::user_name).everywhere(),
    string("PublicKeys").list().matching(patterns::public_key).everywhere(),
    boolean("Sudo").by_default("false").everywhere(),
    integer("Uid").between(1001, 2'147'483'647).everywhere(),
};
constexpr Key cap_keys[] = {
    number("PerHour").at_least(0).everywhere(),
    number("PerMonth").at_least(0).everywhere(),
};
constexpr Key own_queue_keys[] = {
    string("Name").required().everywhere(),
    boolean("OnDemandFallback").by_default("false").everywhere(),
    integer("SpareNodes").at_least(0).by_default("0").everywhere(),
};
constexpr Key neap_keys[] = {
    boolean("Accounting").everywhere(),
    boolean("FastStart").by_default("true").everywhere(),
    integer("HoldFailedNodes").between(0, 10080).by_default("0").everywhere(),
    section("Local", neap_local_keys).on_local(),
    string("Provider").one_of("local aws gcp").by_default("aws").everywhere(),
    section("Queues", own_queue_keys).list().everywhere(),
    section("SpendCap", cap_keys).everywhere(),
    boolean("SshNeedsJob").by_default("false").everywhere(),
    section("Users", user_keys).list().everywhere(),
};

constexpr Key own_settings = section("Neap", neap_keys).everywhere();
constexpr Key blueprint_keys[] = {own_settings};

constexpr Key top_level_keys[] = {
    section("AdditionalPackages", package_keys).needless("neap installs nothing at boot; put the packages in an image"),
    string("AdditionalResources").needless("neap makes no CloudFormation stack; deploy the template yourself"),
    string("CustomS3Bucket").on_aws(),
    section("DeploymentSettings", deployment_keys).everywhere(),
    section("DevSettings", dev_keys).everywhere(),
    section("DirectoryService", directory_keys).everywhere(),
    section("HeadNode", head_node_keys).required().everywhere(),
    section("Iam", iam_keys).on_aws(),
    section("Image", image_keys).required().everywhere(),
    section("Imds", imds_keys).on_aws(),
    section("LoginNodes", login_nodes_keys).everywhere(),
    section("Monitoring", monitoring_keys).on_aws(),
    own_settings,
    string("Region").on_local().on_aws(),
    section("Scheduling", scheduling_keys).required().everywhere(),
    section("SharedStorage", shared_storage_keys).list().on_local().on_aws(),
    tags,
};

template <std::size_t count, class Change>
constexpr auto with_key_changed(const Key (&keys)[count], std::string_view which, Change change) {
  auto changed = std::to_array(keys);
  for (Key& key : changed) {
    if (key.name == which) change(key);
  }
  return changed;
}
constexpr auto any_build_keys = with_key_changed(build_keys, "ParentImage", [](Key& key) { key.pattern = nullptr; });
constexpr auto any_image_keys = with_key_changed(image_file_keys, "Build", [](Key& key) { key.keys = any_build_keys; });

}  // namespace

constexpr Key cluster = section("", top_level_keys).everywhere();
constexpr Key image = section("", image_file_keys);
constexpr Key image_of_any_parent = section("", any_image_keys);
constexpr Key blueprint = section("", blueprint_keys).everywhere();

}  // namespace neap::formats::parallelcluster::keys
