#include "spec/nodes.h"

#include <algorithm>

#include "base/text.h"

namespace neap {
namespace {

std::vector<NodeName> names_in(const LoginPool& pool) {
  std::vector<NodeName> names;
  for (int i = 1; i <= pool.count; ++i) names.emplace_back(fmt::format("{}-{:0{}}", pool.name, i, pool.digits));
  return names;
}

// Only the head writes to homes.
Logins logins_of(const Spec& spec, Role role) {
  Logins logins = spec.logins;
  for (ListedUser& user : logins.users) {
    if (role != Role::head) user.keys.clear();
  }
  return logins;
}

std::vector<Mount> mounts_of(const Spec& spec, const GroupName& group) {
  std::vector<Mount> mounts;
  for (const auto& mount : spec.mounts) {
    if (!mount.groups.empty() && std::ranges::count(mount.groups, group.text()) == 0) continue;
    mounts.push_back({.name = mount.name, .path = mount.path, .kind = mount.kind, .gcp = mount.gcp, .aws = mount.aws});
    if (group != head_group) mounts.back().aws.size_gib = 0;
  }
  return mounts;
}

}  // namespace

GroupName group_name_of(const LoginPool& pool) { return GroupName("login:" + pool.name); }

std::vector<Group> groups_of(const Spec& spec) {
  std::vector<Group> groups{
      {.name = head_group, .role = Role::head, .machine = spec.head, .static_nodes = {head_node}}};
  for (const auto& pool : spec.login_pools) {
    groups.push_back({.name = group_name_of(pool),
                      .role = Role::login,
                      .machine = pool.machine,
                      .grace = pool.grace,
                      .static_nodes = names_in(pool)});
  }
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      groups.push_back({.name = GroupName(fmt::format("{}/{}", partition.name, nodeset.name)),
                        .role = Role::compute,
                        .machine = nodeset.machine,
                        .shape = nodeset.shape,
                        .sizing = sizing_of(nodeset),
                        .static_nodes = names_in(nodeset.static_nodes),
                        .dynamic_nodes = names_in(nodeset.dynamic_nodes)});
    }
  }
  return groups;
}

NodeConfig config_of(const Spec& spec, const Group& group) {
  return {.cluster = spec.name,
          .role = group.role,
          .user = spec.user,
          .user_has_sudo = spec.user_has_sudo,
          .user_home_is_local = spec.user_home_is_local,
          .metadata_secured = group.role == Role::head && spec.head_metadata_secured,
          .keeps_cloud_host_names = spec.keeps_cloud_host_names,
          .keeps_whole_logs = spec.keeps_whole_logs,
          .machine = group.machine,
          .shape = group.shape,
          .boot_timeout = group.role == Role::head ? spec.head_boot_timeout : spec.scheduling.boot_timeout,
          .mounts = mounts_of(spec, group.name),
          .group = group.name,
          .sizing = group.sizing,
          .conventions = spec.conventions,
          .region = spec.aws.region,
          .local_image = group.machine.local_image.empty() ? spec.local.image : group.machine.local_image,
          .allows_imds_v1 = spec.aws.allows_imds_v1,
          .logins = logins_of(spec, group.role)};
}

// One group's scripts and arguments are no other group's business.
Scheduling without_machines(Scheduling scheduling) {
  for (auto& partition : scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) nodeset.machine = {};
  }
  return scheduling;
}

GcpMachine without_labels(GcpMachine machine) {
  machine.labels = machine.boot.labels = {};
  for (GcpDisk& disk : machine.disks) disk.labels.clear();
  return machine;
}

NodeConfig fixed_part_of(NodeConfig config) {
  config.user_has_sudo = true;
  config.keeps_whole_logs = false;
  config.boot_timeout = {};
  config.scheduling = {};
  config.logins = {};
  config.machine.actions.on_updated.clear();
  // A node without an AMI is in no region, and only tells its scripts of one.
  if (config.machine.aws.image.empty()) config.region.clear();
  // These belong to resources around the instance, or matter only at its launch.
  AwsMachine& aws = config.machine.aws;
  aws.tags.clear();
  aws.ssh_from.clear();
  aws.identity.policies.clear();
  aws.identity.buckets.clear();
  aws.spot_price.clear();
  aws.allocation.clear();
  // These follow from the instance types and the sizing.
  aws.efa_cards.clear();
  aws.cores = 0;
  if (config.role == Role::compute) aws.single_thread = false;
  GcpMachine& gcp = config.machine.gcp;
  gcp = without_labels(std::move(gcp));
  gcp.target_shape.clear();
  if (config.role == Role::head) aws.own_groups = aws.extra_groups = {};
  // On AWS storage comes and goes on running nodes, as ParallelCluster's users expect.
  std::erase_if(config.mounts, [](const Mount& mount) { return !mount.aws.store.empty() && mount.path != "/home"; });
  for (Mount& mount : config.mounts) mount.aws.size_gib = 0;
  if (config.role == Role::compute) return config;
  // Elsewhere a job must not see its file systems change under it. Users can, but for their homes.
  std::erase_if(config.mounts, [](const Mount& mount) { return mount.path != "/home"; });
  config.keeps_cloud_host_names = false;
  return config;
}

NodeConfig recipe_of(const NodeConfig& config) {
  const Actions& actions = config.machine.actions;
  // The head serves a volume only once it has taken the update.
  std::vector<Mount> mounts = config.mounts;
  std::erase_if(mounts, [](const Mount& mount) { return !mount.aws.store.empty() && mount.kind == "ebs"; });
  return {.user = config.user,
          .machine = {.actions = {.on_start = actions.on_start, .on_configured = actions.on_configured},
                      .aws = {.image = config.machine.aws.image},
                      .gcp = {.image = config.machine.gcp.image, .template_link = config.machine.gcp.template_link}},
          .mounts = std::move(mounts),
          .local_image = config.local_image};
}

std::vector<Group> groups_to_prove(const Spec& before, const Spec& next) {
  const auto recipe = [](const Spec& spec, const Group& group) { return recipe_of(config_of(spec, group)); };
  const auto has_nodes = [](const Group& group) {
    return group.role != Role::head && !(group.static_nodes.empty() && group.dynamic_nodes.empty());
  };
  std::vector<NodeConfig> proven;
  const auto is_new = [&](NodeConfig config) {
    const bool is_known = std::ranges::count(proven, config) > 0;
    if (!is_known) proven.push_back(std::move(config));
    return !is_known;
  };
  for (const auto& group : groups_of(before)) {
    if (has_nodes(group)) is_new(recipe(before, group));
  }
  std::vector<Group> groups;
  for (auto& group : groups_of(next)) {
    // A reservation may be full, or not have begun.
    if (!group.machine.aws.reservation.id.empty()) continue;
    if (has_nodes(group) && is_new(recipe(next, group))) groups.push_back(std::move(group));
  }
  return groups;
}

SlurmSettings sizing_of(const Nodeset& nodeset) {
  SlurmSettings sizing;
  if (!nodeset.multithreading) sizing.push_back({"multithreading", "no"});
  for (const auto& [key, value] : nodeset.settings) {
    for (const auto name : words_of("boards corespersocket cpus gres procs sockets socketsperboard threadspercore")) {
      if (equal_ignoring_case(key, name)) sizing.push_back({std::string(name), value});
    }
  }
  return sizing;
}

std::string head_name(const Scheduling& scheduling) {
  return scheduling.controller_name.empty() ? head_node.text() : scheduling.controller_name;
}

std::vector<RangeOfNodeset> ranges_in(const Scheduling& scheduling) {
  std::vector<RangeOfNodeset> ranges;
  for (const auto& partition : scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      if (nodeset.static_nodes.count > 0) ranges.push_back({&nodeset, &nodeset.static_nodes});
      if (nodeset.dynamic_nodes.count > 0) ranges.push_back({&nodeset, &nodeset.dynamic_nodes});
    }
  }
  return ranges;
}

std::vector<std::string> node_patterns(const Spec& spec) {
  std::vector<std::string> patterns{head_node.text()};
  if (!spec.scheduling.controller_name.empty()) patterns.push_back(spec.scheduling.controller_name);
  for (const auto& pool : spec.login_pools) patterns.push_back(pool.name + "-*");
  for (const auto& each : ranges_in(spec.scheduling)) patterns.push_back(each.range->prefix + "*");
  return patterns;
}

std::vector<NodeName> names_in(const NodeRange& range) {
  std::vector<NodeName> names;
  names.reserve(range.count);
  for (int i = 0; i < range.count; ++i) names.emplace_back(range.prefix + std::to_string(range.first + i));
  return names;
}

std::string hostlist_in(const NodeRange& range) {
  return fmt::format("{}[{}-{}]", range.prefix, range.first, range.first + range.count - 1);
}

std::vector<Machine*> machines_in(Spec& spec) {
  std::vector<Machine*> machines{&spec.head};
  for (auto& pool : spec.login_pools) machines.push_back(&pool.machine);
  for (auto& partition : spec.scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) machines.push_back(&nodeset.machine);
  }
  return machines;
}

}  // namespace neap
