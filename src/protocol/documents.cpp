#include "base/digest.h"
#include "protocol/members.h"

namespace neap {

NEAP_ENUMERATORS(Phase, booting, ready, failed)
NEAP_ENUMERATORS(ClusterState, creating, ready, updating, degraded, failed, deleting)

NEAP_MEMBERS(Place, path, line, column)
NEAP_MEMBERS(Finding, code, severity, message, fix, place, nodes, count)

NEAP_MEMBERS(BucketAccess, bucket, keys, write)
NEAP_MEMBERS(AwsIdentity, role, profile, policies, buckets)
NEAP_MEMBERS(AwsDisk, size_gib, type, iops, throughput, encrypted, outlives_instance)
NEAP_MEMBERS(AwsMachine, image, root_device, root, subnets, own_groups, extra_groups, public_address, key_pair,
             ssh_from, identity, tags, spot, spot_price, allocation)
NEAP_MEMBERS(AwsSettings, region, os, new_elastic_ip, own_elastic_ip, permissions_boundary, allows_imds_v1, tags,
             account, partition, vpc, head_zone, volume_gib, official_images)

NEAP_MEMBERS(Script, source, args, digest)
NEAP_MEMBERS(Actions, on_start, on_configured)
NEAP_MEMBERS(Shape, vcpus, threads_per_core, memory_mib, gpus, gpu_model)
NEAP_MEMBERS(Machine, instance_types, actions, scratch, aws)
NEAP_MEMBERS(SlurmSetting, key, value)
NEAP_MEMBERS(NodeRange, prefix, first, count, weight, features)
NEAP_MEMBERS(Nodeset, name, machine, static_nodes, dynamic_nodes, multithreading, schedulable_memory_mib, settings,
             shape)
NEAP_MEMBERS(Partition, name, is_default, exclusive, nodesets, settings)
NEAP_MEMBERS(Scheduling, partitions, idle_time, boot_timeout, by_memory, fast_start, settings)
NEAP_MEMBERS(LoginPool, name, count, machine)
NEAP_MEMBERS(Mount, name, path, kind, deletion)
NEAP_MEMBERS(LocalSettings, image)
NEAP_MEMBERS(Spec, name, provider, user, user_has_sudo, head, head_metadata_secured, head_boot_timeout, login_pools,
             scheduling, mounts, keeps_cloud_host_names, local, aws)
NEAP_MEMBERS(NodeConfig, cluster, role, user, user_has_sudo, metadata_secured, keeps_cloud_host_names, machine, shape,
             boot_timeout, mounts, scheduling)

NEAP_MEMBERS(Enrolment, instance, public_key)
NEAP_MEMBERS(Admission, node, certificate)
NEAP_MEMBERS(AgentState, sequence, phase, step, failure)
NEAP_MEMBERS(Report, state, log)
NEAP_MEMBERS(HostsCursor, epoch, version)
NEAP_MEMBERS(Watch, state, hosts, config_digest)
NEAP_MEMBERS(HostsDelta, reaches, complete, addresses)
NEAP_MEMBERS(Assignment, config, digest, munge_key, node_patterns)
NEAP_MEMBERS(Update, hosts, assignment)
NEAP_MEMBERS(JobStart, job, restarts, nodes)

NEAP_MEMBERS(Desired, incarnation, spec)
NEAP_MEMBERS(LeaseRecord, holder, process, expires, purpose)
NEAP_MEMBERS(NodeStatus, name, role, condition, slurm_state, instance, address, config, step)
NEAP_MEMBERS(Capacity, configured, usable)
NEAP_MEMBERS(Status, written, head, spec_digest, state, capacity, nodes, findings, operator_keys, host_keys)
NEAP_MEMBERS(Whereabouts, provider, region)

NEAP_DOCUMENT(Error, 1)
NEAP_DOCUMENT(BootData, 1)
NEAP_DOCUMENT(Enrolment, 1)
NEAP_DOCUMENT(Admission, 1)
NEAP_DOCUMENT(Report, 1)
NEAP_DOCUMENT(Watch, 1)
NEAP_DOCUMENT(Update, 1)
NEAP_DOCUMENT(JobStart, 1)
NEAP_DOCUMENT(Desired, 1)
NEAP_DOCUMENT(LeaseRecord, 1)
NEAP_DOCUMENT(Status, 1)
NEAP_DOCUMENT(Whereabouts, 1)

std::string digest_of(const Spec& spec) { return short_digest(to_text(spec)); }

std::string digest_of(const NodeConfig& config) { return short_digest(to_text(config)); }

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
