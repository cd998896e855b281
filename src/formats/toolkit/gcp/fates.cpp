#include "formats/toolkit/gcp/fates.h"

#include <algorithm>

#include "base/text.h"
#include "formats/toolkit/gcp/templates.h"

namespace neap::formats::toolkit {
namespace {

// Lists are words between spaces. The first row that fits an input counts.
struct Row {
  GcpFate fate;
  std::string_view modules;  // how their paths end; all, if empty
  std::string_view inputs;   // as name, or name=default if that is not nothing
  std::string_view why;
  std::string_view instead;
};

using enum GcpFate;

constexpr Row rows[] = {
    {honoured, "pre-existing-vpc -controller", "project_id"},
    {honoured, "vpc cloud-storage-bucket service-account", "deployment_name"},
    {shared, "", "project_id deployment_name"},
    {shared, "v5-partition v5-login", "slurm_cluster_name"},
    {shared, "/vpc private-service-access", "labels"},

    {retired, "v5-partition",
     "additional_disks bandwidth_tier can_ip_forward disable_smt disk_auto_delete disk_size_gb disk_type "
     "enable_confidential_vm enable_oslogin enable_shielded_vm enable_spot_vm gpu labels machine_type metadata "
     "min_cpu_platform node_conf node_count_dynamic_max node_count_static on_host_maintenance preemptible "
     "service_account shielded_instance_config source_image source_image_family source_image_project "
     "spot_instance_config tags",
     "", "move it to a node group"},
    {retired, "", "zone_policy_allow zone_policy_deny", "", "list the allowed ones in the partition's zones"},
    {retired, "v6-login", "group_name", "", "use name_prefix"},
    {retired, "/vpc", "additional_subnetworks primary_subnetwork subnetwork_size", "", "use subnetworks"},
    {retired, "gpu-rdma-vpc", "enable_internal_traffic firewall_log_config firewall_rules", "", "remove it"},
    {retired, "nfs-server", "image", "", "use instance_image"},
    {retired, "service-account", "descriptions names prefix", "", "write one module with a name for each account"},

    {needless, "", "enable_reconfigure pubsub_topic enable_cleanup_subscriptions",
     "up changes a running cluster without Pub/Sub"},
    {needless, "", "enable_cleanup_compute", "down always deletes the compute nodes"},
    {needless, "", "enable_slurm_auth munge_mount slurm_key_mount",
     "the head node makes a munge key, and hands it to each node that enrols"},
    {needless, "", "instance_image_custom", "neap boots any image that has Slurm"},
    {needless, "", "machine_configs", "neap knows the machine types itself"},
    {needless, "", "bucket_dir bucket_name create_bucket bucket_viewers gcs_bucket_path",
     "configuration and scripts travel through the cluster's own bucket"},
    {needless, "startup-script", "labels region", "scripts travel through the cluster's own bucket"},
    {needless, "",
     "compute_endpoint_version debug_file enable_debug_logging enable_devel endpoint_versions extra_logging_flags "
     "gcloud_path_override",
     "neap runs none of the Toolkit's scripts; see neap logs and neap events"},
    {needless, "", "auto_delete_disk force_destroy",
     "down keeps storage whatever it says; only gcluster destroy heeds it"},
    {needless, "", "anywhere_cache_create_timeout", "neap sets its own deadlines"},
    {needless, "filestore managed-lustre", "network_name network_self_link private_vpc_connection_peering",
     "network_id names the network, and neap makes its peering first"},
    {needless, "nfs-server", "name", "the server is named after the cluster and the module"},
    {needless, "", "grant_xpn_roles", "it means something only with org_id"},
    {needless, "", "description network_description", marks_in_descriptions},

    {unsupported, "", "accelerator_topology", "neap does not place nodes in NVLink blocks"},
    {unsupported, "", "dws_flex future_reservation", "neap does not wait for capacity that Google schedules",
     "use reservation_name, Spot or on-demand nodes"},
    {unsupported, "", "enable_maintenance_reservation enable_opportunistic_maintenance",
     "neap does not schedule host maintenance"},
    {unsupported, "", "enable_bigquery_load", "neap exports nothing to BigQuery"},
    {unsupported, "", "slurmdbd_conf_tpl", "neap writes slurmdbd.conf itself"},
    {unsupported, "", "cgroup_conf_tpl", "neap writes cgroup.conf itself"},
    {unsupported, "", "slurm_conf_template", "neap writes slurm.conf itself",
     "put its lines in a file for slurm_conf_tpl"},
    {unsupported, "", "backup_machine_type backup_zone controller_ha_type=zonal enable_backup_controller",
     "a cluster has one head node, which up rebuilds if it is lost"},
    {unsupported, "", "controller_network_attachment controller_project_id",
     "the head node is in the project and network of its nodes"},
    {unsupported, "", "disable_default_mounts enable_default_mounts=true",
     "the head node always shares /home and /opt/apps", "mount other storage there"},
    {unsupported, "", "enable_chs_gpu_health_check_epilog enable_slurm_gcp_plugins",
     "neap runs none of the Toolkit's scripts", "put your own in prolog_scripts or epilog_scripts"},
    {unsupported, "", "enable_login=true", "neap makes every login node that the controller uses",
     "take the login module out of use"},
    {unsupported, "-login", "network_ip static_ips", "Google picks a login node's address"},
    {unsupported, "", "universe_domain=googleapis.com", "neap calls only googleapis.com"},
    {unsupported, "", "enable_ipv6_ula internal_ipv6_range subnetwork_ipv6_access_type subnetwork_stack_type=IPV4_ONLY",
     "neap makes only IPv4 networks"},
    {unsupported, "", "delete_default_internet_gateway_routes shared_vpc_host", "neap does not make such a network",
     "make it yourself and use pre-existing-vpc"},
    {unsupported, "", "deletion_policy service_name=servicenetworking.googleapis.com",
     "neap peers only with servicenetworking.googleapis.com, and removes the peering with its network"},
    {unsupported, "",
     "anywhere_cache autoclass create_boot_snapshot_before_destroy create_snapshot_before_destroy "
     "enable_object_retention gke_support_enabled import_gcs_bucket_uri kms_key lifecycle_rules nfs_export_options "
     "placement_zones provisioned_iops provisioned_throughput public_access_prevention=inherited "
     "retention_policy_period soft_delete_retention_duration uniform_bucket_level_access=true",
     "neap does not make such storage", "make it yourself and use pre-existing-network-storage"},
    {unsupported, "", "managed_lustre_options parallelstore_options",
     "neap mounts with the image's clients as they are"},
    {unsupported, "", "billing_account_id generate_keys grant_billing_role org_id",
     "neap grants roles only in the project, and makes no keys", "make the account yourself and give its email"},
    {unsupported, "", "disable_on_destroy", "neap neither enables nor disables an API"},
    {unsupported, "", "install_cloud_rdma_drivers", "neap does not install these drivers",
     "use an image that has them, or a runner"},
};

constexpr std::string_view unmade_modules = "nodeset-tpu netapp-volume netapp-storage-pool DDN-EXAScaler parallelstore";

bool is_among(const ModuleType& type, std::string_view endings) {
  return std::ranges::any_of(words_of(endings), [&](std::string_view each) { return type.path.ends_with(each); });
}

struct Entry {
  const Row* row = nullptr;
  std::string_view default_value;
};

Entry entry_for(const ModuleType& type, std::string_view input) {
  static const auto entries = [] {
    std::multimap<std::string_view, Entry> all;
    for (const Row& row : rows) {
      for (const auto word : words_of(row.inputs)) {
        const auto parts = split(word, '=');
        all.emplace(parts[0], Entry{&row, parts.size() > 1 ? parts[1] : ""});
      }
    }
    return all;
  }();
  for (auto [each, end] = entries.equal_range(input); each != end; ++each) {
    if (each->second.row->modules.empty() || is_among(type, each->second.row->modules)) return each->second;
  }
  return {};
}

bool is_default(const Value& value, std::string_view default_value) {
  if (default_value.empty()) return asks_for_nothing(value);
  return convert(value, Kind::text).value_or(Value()).text() == default_value;
}

void report_unmade(const ModuleType& type, const Fields& inputs) {
  const bool is_tpu = type.role == ModuleRole::nodeset_tpu;
  inputs.report().warning(
      inputs.value().position(),
      {"unsupported", fmt::format("{} is {}, which neap does not make on Google Cloud", inputs.label(), type.path),
       is_tpu ? "remove it; with up --allow-unsupported its nodes are n1-highmem-96 machines without TPUs"
              : "make it yourself and use pre-existing-network-storage, or go on without it with up "
                "--allow-unsupported"});
}

}  // namespace

GcpFate gcp_fate(const ModuleType& type, std::string_view input) {
  if (!is_made_on_gcp(type)) return unsupported;
  const Row* const row = entry_for(type, input).row;
  return row == nullptr ? honoured : row->fate;
}

bool is_made_on_gcp(const ModuleType& type) { return !is_among(type, unmade_modules); }

bool asks_for_nothing(const Value& value) {
  switch (value.kind()) {
    case Kind::null: return true;
    case Kind::flag: return !value.flag();
    case Kind::number: return false;
    case Kind::text: return value.text().empty() || value.text() == "false";
    case Kind::list: return value.items().empty();
    case Kind::map:
      if (value.entries().contains("enabled")) return asks_for_nothing(value["enabled"]);
      return std::ranges::all_of(value.entries(), [](const auto& entry) { return asks_for_nothing(entry.second); });
    case Kind::unknown: return value.text().empty();
  }
  std::unreachable();
}

void report_written_record(const Fields& record, Role role, bool is_v5) {
  const ModuleRole wanted = role == Role::login ? ModuleRole::login_v6
                            : is_v5             ? ModuleRole::node_group_v5
                                                : ModuleRole::nodeset;
  const ModuleType& type = *std::ranges::find(module_types, wanted, &ModuleType::role);
  for (const auto& [name, value] : record.value().entries()) {
    const bool is_read = name == "nodeset_name" || name == "group_name" ||
                         (inputs_of(type).contains(name) && gcp_fate(type, name) == honoured);
    if (!is_read && !asks_for_nothing(value))
      record.unsupported(name, "neap does not read it from a record", fmt::format("use the module {}", type.path));
  }
}

void report_gcp_fates(const ModuleType& type, const Fields& inputs, const Value::Map& cluster,
                      const std::function<Origin(std::string_view input)>& origin_of) {
  if (!is_made_on_gcp(type)) return report_unmade(type, inputs);
  for (const auto& [name, value] : inputs.value().entries()) {
    const auto [row, default_value] = entry_for(type, name);
    if (row == nullptr || value.is(Kind::null) || value == Value::refused()) continue;
    switch (row->fate) {
      case honoured: break;
      case needless:
        if (origin_of(name) != Origin::elsewhere) inputs.needless(name, row->why);
        break;
      case shared:
        if (const Value& usual = cluster.at(name); value != usual && !usual.is(Kind::unknown))
          inputs.unsupported(name, "it differs from the cluster's, and neap has one for all that it makes",
                             "set it only under vars");
        break;
      case retired:
        if (origin_of(name) == Origin::setting)
          inputs.unsupported(name, "only old releases of the Toolkit have it there", row->instead);
        break;
      case unsupported:
        if (is_shipped_template(value.text(), "htc-slurmdbd.conf.tpl")) {
          inputs.needless(name, "it only tunes slurmdbd, whose file neap writes itself");
        } else if (!is_default(value, default_value)) {
          inputs.unsupported(name, row->why, row->instead);
        }
        break;
    }
  }
}

}  // namespace neap::formats::toolkit
