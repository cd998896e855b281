#include "base/digest.h"
#include "base/text.h"
#include "protocol/members.h"
#include "spec/layout.h"

namespace neap {

NEAP_ENUMERATORS(Phase, booting, ready, failed)
NEAP_ENUMERATORS(ClusterState, creating, ready, updating, degraded, failed, deleting)

NEAP_ENUMERATORS(Conventions, parallelcluster, toolkit)
NEAP_ENUMERATORS(Scaling, all_or_nothing, greedy_all_or_nothing, best_effort)
NEAP_ENUMERATORS(UpdateStrategy, drain, terminate, compute_fleet_stop)

NEAP_MEMBERS(Place, path, line, column)
NEAP_MEMBERS(Finding, code, severity, message, fix, place, nodes, count)

NEAP_MEMBERS(BucketAccess, bucket, keys, write)
NEAP_MEMBERS(AwsIdentity, role, profile, policies, buckets)
NEAP_MEMBERS(AwsDisk, size_gib, type, iops, throughput, encrypted, outlives_instance)
NEAP_MEMBERS(AwsReservation, id, group, is_block)
NEAP_MEMBERS(AwsServices, has_logs, log_days, keeps_logs, has_alarms, has_dashboard, has_dns, own_zone, has_balancers,
             archive, domain, public_subnets)
NEAP_MEMBERS(AwsMachine, placement_group, new_placement_group, efa, gpu_direct, efa_cards, single_thread, cores,
             reservation, detailed_monitoring, proxy, image, root_device, root, subnets, own_groups, extra_groups,
             public_address, key_pair, ssh_from, identity, tags, spot, spot_price, allocation)
NEAP_MEMBERS(AwsSettings, services, iam_path_prefix, iam_name_prefix, image_owner, image_tags, region, os,
             new_elastic_ip, own_elastic_ip, permissions_boundary, allows_imds_v1, tags, account, partition, vpc,
             head_zone, volume_gib, dropped_tags, official_images, home_on_efs, encrypts_home)

NEAP_ENUMERATORS(GcpMarket, standard, spot, preemptible)
NEAP_ENUMERATORS(GcpStoreKind, filestore, lustre, bucket, nfs_server)
NEAP_MEMBERS(GcpDisk, device, type, size_gb, outlives_instance, labels, resource_tags, key, key_account)
NEAP_MEMBERS(GcpInterface, subnetwork, nic_type, stack_type, queue_count, is_public, public_address, network_tier)
NEAP_MEMBERS(GcpShield, secure_boot, vtpm, integrity_monitoring)
NEAP_MEMBERS(GcpMachine, image, template_link, boot, disks, interfaces, private_address, tier_1_bandwidth, can_forward,
             network_tags, zones, target_shape, is_compact, max_distance, market, termination_action,
             on_host_maintenance, maintenance_interval, reservation, accelerator_type, accelerators, threads_per_core,
             min_cpu_platform, shield, confidential_type, account, scopes, labels, metadata, resource_tags, overrides)
NEAP_MEMBERS(GcpSubnet, name, region, range, private_access, flow_logs, secondary_ranges)
NEAP_MEMBERS(GcpNetwork, name, mtu, routing_mode, profile, subnets, has_nat, nat_addresses)
NEAP_MEMBERS(GcpPorts, protocol, ports)
NEAP_MEMBERS(GcpFirewall, name, network, is_egress, denies, priority, ports, source_ranges, destination_ranges,
             source_tags, target_tags, source_accounts, target_accounts, log_metadata)
NEAP_MEMBERS(GcpPeering, network, address, prefix_length)
NEAP_MEMBERS(GcpAccount, id, display_name, roles)
NEAP_MEMBERS(GcpStore, name, kind, id, location, network, tier, size_gb, share, connect_mode, reserved_range, protocol,
             throughput, is_protected, has_versions, is_hierarchical, viewers, labels, server_type, server, exports)
NEAP_MEMBERS(GcpShare, fs_type, store, server, remote, options)
NEAP_MEMBERS(GcpSettings, project, region, labels, networks, firewalls, peerings, accounts, stores, services,
             state_disk, store_key, project_number, images, networks_of, ranges_of)

NEAP_ENUMERATORS(Bookkeeper, nobody, head, database, external)
NEAP_MEMBERS(Accounting, keeper, is_implied, host, port, user, password_secret, database)
NEAP_MEMBERS(ListedUser, name, id, has_sudo, keys)
NEAP_MEMBERS(DirectoryService, domain, addresses, reader, password_secret, authority_file, certificate_check,
             access_filter, makes_keys, settings)
NEAP_MEMBERS(Logins, users, directory, need_a_job)

NEAP_MEMBERS(Script, source, args, digest)
NEAP_MEMBERS(Actions, on_start, on_configured, on_updated)
NEAP_MEMBERS(Shape, vcpus, threads_per_core, memory_mib, gpus, gpu_model, architecture)
NEAP_MEMBERS(Machine, instance_types, actions, scratch, aws, gcp, architecture, local_image)
NEAP_MEMBERS(SlurmSetting, key, value)
NEAP_MEMBERS(NodeRange, prefix, first, count, weight, features)
NEAP_MEMBERS(Nodeset, name, machine, static_nodes, dynamic_nodes, multithreading, schedulable_memory_mib, settings,
             attached_gpus, attached_gpu_model, shape)
NEAP_MEMBERS(Partition, name, is_default, exclusive, nodesets, settings, borrowed, powers_down_on_idle, spare_nodes)
NEAP_MEMBERS(IncludeFile, source, content)
NEAP_MEMBERS(Scheduling, partitions, idle_time, boot_timeout, by_memory, fast_start, settings, included,
             controller_name, accounting, gpu_checks)
NEAP_MEMBERS(Holdover, partition, nodeset, nodes)
NEAP_MEMBERS(Layout, wanted, holdovers, freed, retired, hidden)
NEAP_MEMBERS(LoginPool, name, count, machine, grace, digits)
NEAP_MEMBERS(AwsShare, store, existing, raid_level, volumes, size_gib, uses_tls, uses_iam, access_point, server, remote,
             server_version)
NEAP_MEMBERS(AwsRepository, name, bucket_path, path, import_events, export_events, chunk_mib, imports_at_once)
NEAP_MEMBERS(AwsLustre, deployment, drive_cache, compression, import_path, export_path, import_policy, chunk_mib,
             backup_days, backup_time, tags_backups, maintenance_time, repositories)
NEAP_MEMBERS(AwsStore, type, size_gib, iops, throughput, encrypted, key, source, leaves_snapshot, lustre, subnets,
             was_kept)
NEAP_MEMBERS(Mount, name, path, kind, deletion, groups, gcp, aws, aws_store)
NEAP_MEMBERS(LocalSettings, image)
NEAP_MEMBERS(Spec, name, provider, caps, fallback_queues, disposable, user, user_has_sudo, user_home_is_local, head,
             head_metadata_secured, head_boot_timeout, login_pools, scheduling, mounts, keeps_cloud_host_names,
             keeps_whole_logs, conventions, scaling, update_strategy, hold_failed_nodes, local, aws, gcp, logins,
             munge_key_secret)
NEAP_MEMBERS(NodeConfig, cluster, role, user, user_has_sudo, user_home_is_local, metadata_secured,
             keeps_cloud_host_names, keeps_whole_logs, machine, shape, boot_timeout, mounts, scheduling, group, sizing,
             conventions, region, local_image, allows_imds_v1, logins)

NEAP_MEMBERS(Enrolment, instance, public_key)
NEAP_MEMBERS(Admission, node, certificate)
NEAP_MEMBERS(Defect, cause, job)
NEAP_MEMBERS(AgentState, sequence, phase, step, failure, config, layout, update_failure, program, slurm, reclaimed,
             vacant, verdict, architecture, troubles, defect)
NEAP_MEMBERS(Report, state, log)
NEAP_MEMBERS(HostsCursor, epoch, version)
NEAP_MEMBERS(Watch, state, hosts, config_digest, orders)
NEAP_MEMBERS(HostsDelta, reaches, complete, addresses)
NEAP_MEMBERS(Assignment, config, digest, munge_key, node_patterns, machine, layout, revision, site_settings, host_keys,
             head_slurm, is_canary, passwords)
NEAP_MEMBERS(Trial, id, scheduling)
NEAP_MEMBERS(Orders, stamp, program, leaves, trial)
NEAP_MEMBERS(Update, hosts, assignment, orders)
NEAP_MEMBERS(JobStart, job, restarts, nodes)

NEAP_MEMBERS(Desired, incarnation, spec, other, trial, skips_canaries, program, revision, stopped, starts,
             arm64_program)
NEAP_MEMBERS(LeaseRecord, holder, process, expires, purpose)
NEAP_MEMBERS(NodeStatus, name, role, condition, slurm_state, instance, address, config, step, group, machine, slurm)
NEAP_MEMBERS(Capacity, configured, usable)
NEAP_MEMBERS(PoolStatus, name, address, scheme)
NEAP_MEMBERS(Spend, since, until, rate, total, prices_of, caps, node_rate, month, idle, queues, users, jobs)
NEAP_MEMBERS(Status, spend, login_pools, written, head, state, capacity, nodes, findings, operator_keys, host_keys,
             nodesets, heeds, program, verdict, applied, settled)
NEAP_MEMBERS(Event, at, code, message, nodes, count)
NEAP_MEMBERS(EventLog, events)
NEAP_MEMBERS(Whereabouts, provider, region, project)

NEAP_DOCUMENT(Error, 1)
NEAP_DOCUMENT(BootData, 1)
NEAP_DOCUMENT(Enrolment, 1)
NEAP_DOCUMENT(Admission, 1)
NEAP_DOCUMENT(Report, 1)
NEAP_DOCUMENT(Watch, 1)
NEAP_DOCUMENT(Update, 1)
NEAP_DOCUMENT(Assignment, 1)
NEAP_DOCUMENT(JobStart, 1)
NEAP_DOCUMENT(Defect, 1)
NEAP_DOCUMENT(EventLog, 1)
NEAP_DOCUMENT(Layout, 1)
NEAP_DOCUMENT(Desired, 1)
NEAP_DOCUMENT(LeaseRecord, 1)
NEAP_DOCUMENT(Status, 1)
NEAP_DOCUMENT(Spend, 1)
NEAP_DOCUMENT(Prices, 1)
NEAP_DOCUMENT(Whereabouts, 1)

std::optional<Error> failure_on_console(std::string_view console) {
  const auto mark = console.rfind(console_failure_mark);
  if (mark == std::string_view::npos || console.find("step ", console.find('\n', mark)) != std::string_view::npos) {
    return std::nullopt;  // none, or one from before a reboot
  }
  const auto failure = decode<Error>(split(console.substr(mark + console_failure_mark.size()), '\n')[0]);
  return failure ? std::optional(*failure) : std::nullopt;
}

std::string digest_of(const Desired& desired) { return short_digest(to_text(desired)); }
std::string digest_of(const Spec& spec) { return short_digest(to_text(spec)); }

std::string digest_of(const NodeConfig& config) { return short_digest(to_text(config)); }

std::string digest_of(const Scheduling& scheduling) { return short_digest(to_text(scheduling)); }
std::string machine_digest(const NodeConfig& config) { return digest_of(fixed_part_of(config)); }

std::string_view name_of(Phase phase) {
  switch (phase) {
    case Phase::booting: return "booting";
    case Phase::ready: return "ready";
    case Phase::failed: return "failed";
  }
  std::unreachable();
}

std::string_view name_of(ClusterState state) {
  switch (state) {
    case ClusterState::creating: return "creating";
    case ClusterState::ready: return "ready";
    case ClusterState::updating: return "updating";
    case ClusterState::degraded: return "degraded";
    case ClusterState::failed: return "failed";
    case ClusterState::deleting: return "deleting";
  }
  std::unreachable();
}

}  // namespace neap
