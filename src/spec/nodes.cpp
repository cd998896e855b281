#include "spec/nodes.h"

namespace neap {

std::vector<Group> groups_of(const Spec& spec) {
  std::vector<Group> groups{
      {.name = head_group, .role = Role::head, .machine = spec.head, .static_nodes = {head_node}}};
  for (const auto& pool : spec.login_pools) {
    groups.push_back({.name = GroupName("login:" + pool.name),
                      .role = Role::login,
                      .machine = pool.machine,
                      .static_nodes = names_in({.prefix = pool.name + "-", .count = pool.count})});
  }
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      groups.push_back({.name = GroupName(fmt::format("{}/{}", partition.name, nodeset.name)),
                        .role = Role::compute,
                        .machine = nodeset.machine,
                        .shape = nodeset.shape,
                        .static_nodes = names_in(nodeset.static_nodes),
                        .dynamic_nodes = names_in(nodeset.dynamic_nodes)});
    }
  }
  return groups;
}

NodeConfig config_of(const Spec& spec, const Group& group) {
  NodeConfig config{.cluster = spec.name,
                    .role = group.role,
                    .user = spec.user,
                    .user_has_sudo = spec.user_has_sudo,
                    .metadata_secured = group.role == Role::head && spec.head_metadata_secured,
                    .keeps_cloud_host_names = spec.keeps_cloud_host_names,
                    .machine = group.machine,
                    .shape = group.shape,
                    .boot_timeout = group.role == Role::head ? spec.head_boot_timeout : spec.scheduling.boot_timeout,
                    .mounts = spec.mounts,
                    .scheduling = spec.scheduling};
  // One group's scripts and arguments are no other group's business.
  for (auto& partition : config.scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) nodeset.machine = {};
  }
  return config;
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
