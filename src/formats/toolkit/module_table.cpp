// The inputs and outputs are those of every release from 1.8 to 1.95, since blueprints outlive releases.

#include "formats/toolkit/module_types.h"

namespace neap::formats::toolkit {
namespace {

constexpr ModuleType all_types[] = {
    {.path = "compute/schedmd-slurm-gcp-v5-node-group",
     .role = ModuleRole::node_group_v5,
     .honoured = "name=ghpc machine_type=c2-standard-60 node_count_static=0 node_count_dynamic_max=10 node_conf "
                 "guest_accelerator enable_smt gpu",
     .cloud_only =
         "access_config additional_disks additional_networks allow_automatic_updates bandwidth_tier can_ip_forward "
         "disable_public_ips disk_auto_delete disk_labels disk_size_gb disk_type enable_confidential_vm enable_oslogin "
         "enable_shielded_vm enable_spot_vm instance_image instance_image_custom instance_template labels "
         "maintenance_interval metadata min_cpu_platform on_host_maintenance preemptible project_id reservation_name "
         "service_account shielded_instance_config source_image source_image_family source_image_project "
         "spot_instance_config tags zone_policy_allow zone_policy_deny",
     .required = "project_id",
     .outputs = "node_groups"},
    {.path = "compute/schedmd-slurm-gcp-v5-partition",
     .role = ModuleRole::partition_v5,
     .honoured = "partition_name is_default=false exclusive=true partition_conf node_groups network_storage "
                 "startup_script partition_startup_scripts_timeout=300",
     .cloud_only =
         "additional_disks bandwidth_tier can_ip_forward deployment_name disable_smt disk_auto_delete disk_size_gb "
         "disk_type enable_confidential_vm enable_oslogin enable_placement enable_reconfigure enable_shielded_vm "
         "enable_spot_vm gpu labels machine_type metadata min_cpu_platform node_conf node_count_dynamic_max "
         "node_count_static on_host_maintenance preemptible project_id region service_account shielded_instance_config "
         "slurm_cluster_name source_image source_image_family source_image_project spot_instance_config "
         "subnetwork_project subnetwork_self_link tags zone zone_policy_allow zone_policy_deny zone_target_shape zones",
     .required = "partition_name project_id region zone",
     .outputs = "partition"},
    {.path = "scheduler/schedmd-slurm-gcp-v5-controller",
     .role = ModuleRole::controller_v5,
     .honoured = "slurm_cluster_name machine_type=c2-standard-4 partition network_storage cloud_parameters "
                 "controller_startup_script compute_startup_script controller_startup_scripts_timeout=300 "
                 "compute_startup_scripts_timeout=300 login_startup_scripts_timeout=300 prolog_scripts epilog_scripts "
                 "enable_external_prolog_epilog cloudsql",
     .cloud_only =
         "access_config additional_disks allow_automatic_updates can_ip_forward cgroup_conf_tpl "
         "deployment_name disable_controller_public_ips disable_default_mounts disable_smt disk_auto_delete "
         "disk_labels disk_size_gb disk_type enable_bigquery_load enable_cleanup_compute enable_cleanup_subscriptions "
         "enable_confidential_vm enable_devel enable_oslogin enable_reconfigure enable_shielded_vm "
         "enable_slurm_gcp_plugins gpu guest_accelerator instance_image instance_image_custom instance_template labels "
         "metadata min_cpu_platform network_ip network_self_link on_host_maintenance preemptible project_id region "
         "service_account shielded_instance_config slurm_conf_tpl slurmdbd_conf_tpl source_image source_image_family "
         "source_image_project static_ips subnetwork_project subnetwork_self_link tags zone",
     .required = "project_id",
     .outputs = "cloud_logging_filter controller_instance_id pubsub_topic"},
    {.path = "scheduler/schedmd-slurm-gcp-v5-login",
     .role = ModuleRole::login_v5,
     .honoured = "controller_instance_id machine_type=n2-standard-2 num_instances=1 startup_script",
     .cloud_only = "access_config additional_disks allow_automatic_updates can_ip_forward deployment_name "
                   "disable_login_public_ips disable_smt disk_auto_delete disk_labels disk_size_gb disk_type "
                   "enable_confidential_vm enable_oslogin enable_reconfigure enable_shielded_vm gpu guest_accelerator "
                   "instance_image instance_image_custom instance_template labels metadata min_cpu_platform network_ip "
                   "network_self_link on_host_maintenance preemptible project_id pubsub_topic region service_account "
                   "shielded_instance_config slurm_cluster_name source_image source_image_family source_image_project "
                   "static_ips subnetwork_project subnetwork_self_link tags zone",
     .required = "controller_instance_id project_id"},
    {.path = "compute/schedmd-slurm-gcp-v6-nodeset",
     .role = ModuleRole::nodeset,
     .honoured = "name machine_type=c2-standard-60 node_count_static=0 node_count_dynamic_max=10 node_conf "
                 "guest_accelerator enable_smt advanced_machine_features network_storage startup_script",
     .cloud_only =
         "accelerator_topology access_config additional_disks additional_networks allow_automatic_updates "
         "bandwidth_tier can_ip_forward confidential_instance_type disable_public_ips disk_auto_delete "
         "disk_encryption_key disk_encryption_key_service_account disk_labels disk_resource_manager_tags disk_size_gb "
         "disk_type dws_flex enable_confidential_vm enable_maintenance_reservation enable_opportunistic_maintenance "
         "enable_oslogin enable_placement enable_public_ips enable_shielded_vm enable_spot_vm future_reservation "
         "instance_image instance_image_custom instance_properties instance_template labels machine_configs "
         "maintenance_interval metadata min_cpu_platform on_host_maintenance placement_max_distance preemptible "
         "project_id region reservation_name resource_manager_tags service_account service_account_email "
         "service_account_scopes shielded_instance_config spot_instance_config subnetwork_project subnetwork_self_link "
         "tags zone zone_target_shape zones",
     .required = "project_id region subnetwork_self_link zone",
     .outputs = "nodeset"},
    {.path = "compute/schedmd-slurm-gcp-v6-nodeset-tpu",
     .role = ModuleRole::nodeset_tpu,
     .honoured = "name node_count_static=0 node_count_dynamic_max=0 network_storage",
     .cloud_only = "accelerator_config data_disks disable_public_ips docker_image enable_public_ips node_type "
                   "preemptible preserve_tpu project_id reserved service_account service_account_email "
                   "service_account_scopes subnetwork_self_link tf_version zone",
     .required = "project_id subnetwork_self_link zone",
     .outputs = "nodeset_tpu"},
    {.path = "compute/schedmd-slurm-gcp-v6-partition",
     .role = ModuleRole::partition_v6,
     .honoured = "partition_name is_default=false exclusive=true partition_conf nodeset nodeset_tpu nodeset_dyn "
                 "network_storage resume_timeout suspend_time=300 suspend_timeout",
     .cloud_only = "",
     .required = "partition_name",
     .outputs = "nodeset nodeset_dyn nodeset_tpu partitions"},
    {.path = "scheduler/schedmd-slurm-gcp-v6-controller",
     .role = ModuleRole::controller_v6,
     .honoured = "slurm_cluster_name machine_type=c2-standard-4 partitions nodeset nodeset_tpu nodeset_dyn login_nodes "
                 "network_storage login_network_storage cloud_parameters controller_startup_script "
                 "compute_startup_script login_startup_script controller_startup_scripts_timeout=300 "
                 "compute_startup_scripts_timeout=300 login_startup_scripts_timeout=300 prolog_scripts epilog_scripts "
                 "task_prolog_scripts task_epilog_scripts enable_external_prolog_epilog cloudsql "
                 "enable_chs_gpu_health_check_prolog",
     .cloud_only =
         "additional_disks additional_networks advanced_machine_features allow_automatic_updates backup_machine_type "
         "backup_zone bandwidth_tier bucket_dir bucket_name can_ip_forward cgroup_conf_tpl controller_ha_type "
         "controller_network_attachment controller_project_id controller_state_disk create_bucket deployment_name "
         "disable_controller_public_ips disable_default_mounts disable_smt disk_auto_delete disk_encryption_key "
         "disk_encryption_key_service_account disk_labels disk_resource_manager_tags disk_size_gb disk_type "
         "enable_backup_controller enable_bigquery_load enable_chs_gpu_health_check_epilog "
         "enable_cleanup_compute enable_confidential_vm "
         "enable_controller_public_ips enable_debug_logging enable_default_mounts enable_devel enable_login "
         "enable_oslogin enable_shielded_vm enable_slurm_auth enable_slurm_gcp_plugins enable_smt endpoint_versions "
         "extra_logging_flags gcloud_path_override guest_accelerator instance_image instance_image_custom "
         "instance_template labels metadata min_cpu_platform munge_mount on_host_maintenance preemptible project_id "
         "region resource_manager_tags service_account service_account_email service_account_scopes "
         "shielded_instance_config slurm_bucket_kms_key slurm_conf_template slurm_conf_tpl slurm_key_mount "
         "slurmdbd_conf_tpl static_ips subnetwork_project subnetwork_self_link subnetwork_stack_type tags "
         "universe_domain zone",
     .required = "project_id region subnetwork_self_link",
     .outputs = "instructions munge_deprecation_warning slurm_bucket slurm_bucket_dir slurm_bucket_name "
                "slurm_bucket_path slurm_cluster_name slurm_controller_instance slurm_login_instances"},
    {.path = "scheduler/schedmd-slurm-gcp-v6-login",
     .role = ModuleRole::login_v6,
     .honoured = "name_prefix machine_type=c2-standard-4 num_instances=1",
     .cloud_only = "additional_disks additional_networks advanced_machine_features allow_automatic_updates "
                   "bandwidth_tier can_ip_forward disable_login_public_ips disable_smt disk_auto_delete "
                   "disk_encryption_key disk_encryption_key_service_account disk_labels disk_resource_manager_tags "
                   "disk_size_gb disk_type enable_confidential_vm enable_login_public_ips enable_oslogin "
                   "enable_shielded_vm enable_smt group_name guest_accelerator instance_image instance_image_custom "
                   "instance_template labels metadata min_cpu_platform on_host_maintenance preemptible project_id "
                   "region resource_manager_tags service_account service_account_email service_account_scopes "
                   "shielded_instance_config static_ips subnetwork_project subnetwork_self_link tags zone",
     .required = "project_id subnetwork_self_link",
     .outputs = "login_nodes"},
    {.path = "scripts/startup-script",
     .role = ModuleRole::startup_script,
     .honoured = "runners local_ssd_filesystem",
     .cloud_only = "ansible_virtualenv_path bucket_viewers compute_endpoint_version configure_ssh_host_patterns "
                   "debug_file deployment_name docker enable_docker_world_writable enable_gpu_network_wait_online "
                   "gcloud_path_override gcs_bucket_path http_no_proxy http_proxy install_ansible "
                   "install_cloud_ops_agent install_cloud_rdma_drivers install_docker install_stackdriver_agent labels "
                   "managed_lustre prepend_ansible_installer project_id region set_ofi_cloud_rdma_tunables",
     .required = "project_id region",
     .outputs = "compute_startup_script controller_startup_script startup_script"},
    {.path = "file-system/filestore",
     .role = ModuleRole::storage,
     .honoured = "local_mount=/shared",
     .cloud_only = "connect_mode deletion_protection deployment_name description filestore_share_name filestore_tier "
                   "labels mount_options name network_id network_name nfs_export_options project_id protocol region "
                   "reserved_ip_range size_gb zone",
     .required = "network_id project_id region zone",
     .outputs = "capacity_gb capacity_gib filestore_id install_nfs_client install_nfs_client_runner mount_runner "
                "network_storage",
     .storage_kind = "filestore"},
    {.path = "file-system/nfs-server",
     .role = ModuleRole::storage,
     .honoured = "local_mounts",
     .cloud_only = "auto_delete_disk boot_disk_size boot_disk_type create_boot_snapshot_before_destroy "
                   "create_snapshot_before_destroy deployment_name disk_size image instance_image labels machine_type "
                   "metadata name network_self_link project_id provisioned_iops provisioned_throughput scopes "
                   "service_account subnetwork_self_link type zone",
     .required = "project_id zone",
     .outputs = "install_nfs_client install_nfs_client_runner mount_runner network_storage",
     .storage_kind = "nfs"},
    {.path = "file-system/netapp-volume",
     .role = ModuleRole::storage,
     .honoured = "local_mount=/shared",
     .cloud_only = "capacity_gib description export_policy_rules labels large_capacity mount_options "
                   "netapp_storage_pool_id project_id protocols region tiering_policy unix_permissions volume_name",
     .required = "netapp_storage_pool_id project_id region",
     .outputs = "capacity_gb install_nfs_client install_nfs_client_runner mount_runner netapp_volume_id "
                "network_storage server_ips",
     .storage_kind = "nfs"},
    {.path = "file-system/managed-lustre",
     .role = ModuleRole::storage,
     .honoured = "local_mount=/shared",
     .cloud_only = "deployment_name description gke_support_enabled import_gcs_bucket_uri kms_key labels mount_options "
                   "name network_id network_self_link per_unit_storage_throughput private_vpc_connection_peering "
                   "project_id remote_mount size_gib zone",
     .required = "name network_id network_self_link private_vpc_connection_peering project_id remote_mount zone",
     .outputs = "capacity_gib install_managed_lustre_client lustre_id network_storage",
     .storage_kind = "lustre"},
    {.path = "file-system/DDN-EXAScaler",
     .role = ModuleRole::storage,
     .honoured = "local_mount=/shared",
     .cloud_only = "boot cls clt fsname image instance_image labels mds mdt mgs mgt mnt network_properties "
                   "network_self_link oss ost prefix project_id security service_account subnetwork_address "
                   "subnetwork_properties subnetwork_self_link waiter zone",
     .required = "project_id zone",
     .outputs = "client_config_script http_console install_ddn_lustre_client_runner mount_command mount_runner "
                "network_storage private_addresses ssh_console",
     .storage_kind = "lustre"},
    {.path = "file-system/parallelstore",
     .role = ModuleRole::storage,
     .honoured = "local_mount=/parallelstore",
     .cloud_only = "daos_agent_config deployment_name dfuse_environment directory_stripe file_stripe "
                   "import_destination_path import_gcs_bucket_uri labels mount_options name network_id "
                   "private_vpc_connection_peering project_id size_gb zone",
     .required = "network_id private_vpc_connection_peering project_id zone",
     .outputs = "instructions network_storage",
     .storage_kind = "daos"},
    {.path = "file-system/cloud-storage-bucket",
     .role = ModuleRole::storage,
     .honoured = "local_mount=/mnt",
     .cloud_only = "anywhere_cache anywhere_cache_create_timeout autoclass deployment_name "
                   "enable_hierarchical_namespace enable_object_retention enable_versioning force_destroy labels "
                   "lifecycle_rules mount_options name_prefix placement_zones project_id public_access_prevention "
                   "random_suffix region retention_policy_period soft_delete_retention_duration storage_class "
                   "uniform_bucket_level_access use_deployment_name_in_bucket_name viewers",
     .required = "project_id region",
     .outputs = "anywhere_cache_ids client_install_runner gcs_bucket_name gcs_bucket_path mount_runner network_storage",
     .storage_kind = "gcsfuse"},
    {.path = "file-system/pre-existing-network-storage",
     .role = ModuleRole::storage,
     .honoured = "local_mount=/mnt fs_type=nfs",
     .cloud_only = "managed_lustre_options mount_options parallelstore_options remote_mount server_ip",
     .required = "remote_mount",
     .outputs = "client_install_runner mount_runner network_storage"},
    {.path = "file-system/netapp-storage-pool",
     .role = ModuleRole::cloud,
     .cloud_only = "active_directory_policy allow_auto_tiering capacity_gib cmek_policy deployment_name description "
                   "labels ldap_enabled network_id network_self_link pool_name private_vpc_connection_peering "
                   "project_id region service_level",
     .required = "network_id network_self_link project_id region",
     .outputs = "capacity_gb netapp_storage_pool_id"},
    {.path = "network/vpc",
     .role = ModuleRole::cloud,
     .cloud_only = "additional_subnetworks allowed_ssh_ip_ranges default_primary_subnetwork_size "
                   "delete_default_internet_gateway_routes deployment_name enable_cloud_nat enable_cloud_router "
                   "enable_iap_rdp_ingress enable_iap_ssh_ingress enable_iap_winrm_ingress enable_internal_traffic "
                   "enable_ipv6_ula extra_iap_ports firewall_log_config firewall_rules internal_ipv6_range ips_per_nat "
                   "labels mtu network_address_range network_description network_name network_profile "
                   "network_routing_mode nic_type primary_subnetwork project_id region secondary_ranges "
                   "secondary_ranges_list shared_vpc_host subnetwork_ipv6_access_type subnetwork_name "
                   "subnetwork_private_access subnetwork_size subnetwork_stack_type subnetworks",
     .required = "project_id region",
     .outputs = "instance_additional_networks nat_ips network_id network_name network_self_link subnetwork "
                "subnetwork_address subnetwork_name subnetwork_self_link subnetwork_stack_type subnetworks"},
    {.path = "network/pre-existing-vpc",
     .role = ModuleRole::cloud,
     .cloud_only = "network_name project_id region subnetwork_name",
     .required = "project_id region",
     .outputs = "network_id network_name network_self_link subnetwork subnetwork_address subnetwork_name "
                "subnetwork_self_link"},
    {.path = "network/pre-existing-subnetwork",
     .role = ModuleRole::cloud,
     .cloud_only = "project region subnetwork_name subnetwork_self_link",
     .outputs = "subnetwork subnetwork_address subnetwork_name subnetwork_self_link"},
    {.path = "network/private-service-access",
     .role = ModuleRole::cloud,
     .cloud_only = "address deletion_policy labels network_id prefix_length project_id service_name",
     .required = "network_id project_id",
     .outputs = "cidr_range connect_mode private_vpc_connection_peering reserved_ip_range"},
    {.path = "network/firewall-rules",
     .role = ModuleRole::cloud,
     .cloud_only = "egress_rules ingress_rules network_name project_id subnetwork_self_link",
     .required = "subnetwork_self_link"},
    {.path = "network/multivpc",
     .role = ModuleRole::cloud,
     .cloud_only = "allowed_ssh_ip_ranges delete_default_internet_gateway_routes deployment_name enable_cloud_nat "
                   "enable_cloud_router enable_iap_rdp_ingress enable_iap_ssh_ingress enable_iap_winrm_ingress "
                   "enable_internal_traffic extra_iap_ports firewall_rules global_ip_address_range ips_per_nat mtu "
                   "network_count network_description network_interface_defaults network_name_prefix network_profile "
                   "network_routing_mode project_id region subnetwork_cidr_suffix subnetwork_private_access",
     .required = "project_id region",
     .outputs = "additional_networks network_ids network_names network_self_links subnetwork_addresses "
                "subnetwork_names subnetwork_self_links"},
    {.path = "network/gpu-rdma-vpc",
     .role = ModuleRole::cloud,
     .cloud_only = "delete_default_internet_gateway_routes deployment_name enable_internal_traffic firewall_log_config "
                   "firewall_rules mtu network_description network_name network_profile network_routing_mode nic_type "
                   "project_id region shared_vpc_host subnetworks_template",
     .required = "network_profile project_id region",
     .outputs = "network_id network_name network_self_link subnetwork_interfaces subnetwork_interfaces_gke "
                "subnetwork_name_prefix subnetworks"},
    {.path = "project/service-account",
     .role = ModuleRole::cloud,
     .cloud_only = "billing_account_id deployment_name description descriptions display_name generate_keys "
                   "grant_billing_role grant_xpn_roles name names org_id prefix project_id project_roles",
     .required = "project_id project_roles",
     .outputs = "key service_account_email service_account_iam_email"},
    {.path = "project/service-enablement",
     .role = ModuleRole::cloud,
     .cloud_only = "disable_on_destroy gcp_service_list project_id",
     .required = "gcp_service_list project_id"},
};

}  // namespace

constexpr std::span<const ModuleType> module_types = all_types;

constexpr InputKinds input_kinds{
    .flags =
        "allow_auto_tiering allow_automatic_updates can_ip_forward create_boot_snapshot_before_destroy create_bucket "
        "create_snapshot_before_destroy delete_default_internet_gateway_routes disable_controller_public_ips "
        "disable_default_mounts disable_login_public_ips disable_public_ips disable_smt disk_auto_delete "
        "enable_backup_controller enable_bigquery_load enable_chs_gpu_health_check_epilog "
        "enable_chs_gpu_health_check_prolog enable_cleanup_compute enable_cleanup_subscriptions enable_cloud_nat "
        "enable_cloud_router enable_confidential_vm enable_controller_public_ips enable_debug_logging "
        "enable_default_mounts enable_devel enable_docker_world_writable enable_external_prolog_epilog "
        "enable_gpu_network_wait_online enable_hierarchical_namespace enable_iap_rdp_ingress enable_iap_ssh_ingress "
        "enable_iap_winrm_ingress enable_internal_traffic enable_ipv6_ula enable_login enable_login_public_ips "
        "enable_maintenance_reservation enable_object_retention enable_opportunistic_maintenance enable_oslogin "
        "enable_placement enable_public_ips enable_reconfigure enable_shielded_vm enable_slurm_auth enable_smt "
        "enable_spot_vm enable_versioning exclusive force_destroy gke_support_enabled install_ansible "
        "install_cloud_ops_agent install_cloud_rdma_drivers install_docker install_stackdriver_agent "
        "instance_image_custom is_default large_capacity ldap_enabled prepend_ansible_installer preserve_tpu "
        "random_suffix reserved set_ofi_cloud_rdma_tunables shared_vpc_host subnetwork_private_access "
        "uniform_bucket_level_access use_deployment_name_in_bucket_name",
    .numbers =
        "boot_disk_size capacity_gib compute_startup_scripts_timeout controller_startup_scripts_timeout "
        "default_primary_subnetwork_size disk_size disk_size_gb ips_per_nat login_startup_scripts_timeout mtu "
        "network_count node_count_dynamic_max node_count_static num_instances partition_startup_scripts_timeout "
        "per_unit_storage_throughput placement_max_distance prefix_length provisioned_iops provisioned_throughput "
        "resume_timeout retention_policy_period size_gb size_gib soft_delete_retention_duration subnetwork_cidr_suffix "
        "subnetwork_size suspend_time suspend_timeout",
    .lists =
        "access_config additional_disks additional_networks additional_subnetworks allowed_ssh_ip_ranges "
        "bucket_viewers configure_ssh_host_patterns data_disks egress_rules epilog_scripts export_policy_rules "
        "extra_iap_ports guest_accelerator ingress_rules lifecycle_rules local_mounts login_network_storage "
        "login_nodes nfs_export_options node_groups nodeset nodeset_dyn nodeset_tpu partition partitions "
        "placement_zones prolog_scripts protocols runners scopes secondary_ranges_list service_account_scopes "
        "static_ips subnetworks tags task_epilog_scripts task_prolog_scripts viewers zone_policy_allow "
        "zone_policy_deny zones",
};

}  // namespace neap::formats::toolkit
