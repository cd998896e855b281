#include "provider/gcp/images/requests.h"

#include "base/digest.h"
#include "provider/gcp/machine_body.h"
#include "spec/gcp_zones.h"

namespace neap::provider::gcp {
namespace {

Labels labels_of_build(const ImageRecord& record) {
  return {{label::image, record.name.text()}, {label::build, record.token}};
}

std::string builder_name(const ImageRecord& record) { return fmt::format("{}{}", builder_prefix, record.token); }

// Google stops it too, should it hang. An E2 must be free to migrate, and one with a GPU must not.
Value builder_scheduling(const ImageRecipe& recipe) {
  const auto longest = std::chrono::ceil<std::chrono::seconds>(recipe.timeout + 2 * last_words);
  return object({{"onHostMaintenance", recipe.instance_type.starts_with("e2-") ? "MIGRATE" : "TERMINATE"},
                 {"maxRunDuration", object({{"seconds", std::to_string(longest.count())}})},
                 {"instanceTerminationAction", "STOP"}});
}

}  // namespace

std::string image_bucket_name(std::string_view project, const ImageName& name) {
  return fmt::format("{}{}", image_bucket_prefix, sha256_hex(fmt::format("{}/{}", project, name)).substr(0, 32));
}

std::string builder_description(const ImageName& name) { return fmt::format("neap image={}", name); }

std::string builder_account(const ImageRecord& record) {
  const GcpImageSettings& gcp = record.recipe.gcp;
  return gcp.account.empty() ? account_email(gcp.project, builder_name(record)) : gcp.account;
}

std::string builder_link(const ImageRecord& record, std::string_view collection) {
  const GcpImageSettings& gcp = record.recipe.gcp;
  return fmt::format("projects/{}/zones/{}/{}/{}", gcp.project, gcp.zone, collection, builder_name(record));
}

Value image_bucket_body(const ImageRecord& record) {
  const GcpImageSettings& gcp = record.recipe.gcp;
  return object({{"name", image_bucket_name(gcp.project, record.name)},
                 {"location", region_of(gcp.zone)},
                 {"labels", Labels{{label::image, record.name.text()}}},
                 {"softDeletePolicy", object({{"retentionDurationSeconds", "0"}})},
                 {"iamConfiguration", object({{"uniformBucketLevelAccess", object({{"enabled", true}})},
                                              {"publicAccessPrevention", "enforced"}})}});
}

Value builder_bindings(const ImageRecord& record) {
  const Value members = list_of("serviceAccount:" + builder_account(record));
  const std::string reports =
      fmt::format(R"(resource.name.startsWith("projects/_/buckets/{}/objects/{}/"))",
                  image_bucket_name(record.recipe.gcp.project, record.name), store_key::reports);
  return Value::List{object({{"role", "roles/storage.objectViewer"}, {"members", members}}),
                     object({{"role", "roles/storage.objectUser"},
                             {"members", members},
                             {"condition", object({{"title", store_key::reports}, {"expression", reports}})}})};
}

Value builder_body(const ImageRecord& record, std::string startup_script) {
  const ImageRecipe& recipe = record.recipe;
  const GcpImageSettings& gcp = recipe.gcp;
  const Value disk = object({{"boot", true},
                             {"autoDelete", true},
                             {"initializeParams", object({{"sourceImage", recipe.parent},
                                                          {"diskSizeGb", large(recipe.disk_gib)},
                                                          {"labels", labels_of_build(record)}})}});
  const Value interface =
      object({{"subnetwork", gcp.subnetwork},
              {"network", only_if(gcp.subnetwork.empty(), "global/networks/default")},
              {"accessConfigs", only_if(gcp.is_public, list_of(object({{"type", "ONE_TO_ONE_NAT"}})))}});
  const Value accelerator = object({{"acceleratorType", gcp.accelerator_type}, {"acceleratorCount", gcp.accelerators}});
  const Value account = object(
      {{"email", builder_account(record)}, {"scopes", list_of("https://www.googleapis.com/auth/cloud-platform")}});
  // Else the guest agent would leave the project's users and their keys in the image.
  const GcpMachine machine{.metadata = {{"block-project-ssh-keys", "TRUE"}}};
  return in_zone(object({{"name", builder_name(record)},
                         {"machineType", recipe.instance_type},
                         {"labels", labels_of_build(record)},
                         {"disks", list_of(disk)},
                         {"networkInterfaces", list_of(interface)},
                         {"guestAccelerators", only_if(gcp.accelerators > 0, list_of(accelerator))},
                         {"scheduling", builder_scheduling(recipe)},
                         {"serviceAccounts", list_of(account)},
                         {"metadata", metadata_of(machine, std::move(startup_script))}}),
                 gcp.zone);
}

Value image_body(const ImageRecord& record) {
  return object({{"name", record.name.text()},
                 {"description", record.description()},
                 {"family", record.recipe.gcp.family},
                 {"labels", labels_of_build(record)},
                 {"sourceDisk", builder_link(record, "disks")}});
}

}  // namespace neap::provider::gcp
