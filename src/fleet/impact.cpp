#include "fleet/impact.h"

#include <algorithm>
#include <set>

#include "fleet/fit.h"
#include "fleet/ledger.h"

namespace neap::fleet {
namespace {

class Differences {
 public:
  template <class Value>
  Differences& in(std::string_view name, const Value& before, const Value& next) {
    if (before != next) names_.push_back(name);
    return *this;
  }
  bool any() const { return !names_.empty(); }
  std::string text() const {
    return fmt::format("{} changed", any() ? fmt::format("{}", fmt::join(names_, ", ")) : "a setting");
  }

 private:
  std::vector<std::string_view> names_;
};

Differences fixed_differences(const NodeConfig& before, const NodeConfig& next) {
  const NodeConfig a = fixed_part_of(before);
  const NodeConfig b = fixed_part_of(next);
  const AwsMachine& x = a.machine.aws;
  const AwsMachine& y = b.machine.aws;
  return Differences()
      .in("InstanceType", std::tie(a.machine.instance_types, a.shape), std::tie(b.machine.instance_types, b.shape))
      .in("the image", std::tie(x.image, a.local_image, a.user), std::tie(y.image, b.local_image, b.user))
      .in("OnNodeStart", a.machine.actions.on_start, b.machine.actions.on_start)
      .in("OnNodeConfigured", a.machine.actions.on_configured, b.machine.actions.on_configured)
      .in("SharedStorage", a.mounts, b.mounts)
      .in("DefaultUserHome", a.user_home_is_local, b.user_home_is_local)
      .in("LocalStorage", std::tie(a.machine.scratch, x.root), std::tie(b.machine.scratch, y.root))
      .in("the CPUs or GPUs that Slurm counts", a.sizing, b.sizing)
      .in("Networking", std::tie(x.subnets, x.own_groups, x.extra_groups, x.public_address),
          std::tie(y.subnets, y.own_groups, y.extra_groups, y.public_address))
      .in("Iam", x.identity, y.identity)
      .in("CapacityType", x.spot, y.spot)
      .in("PlacementGroup", std::tie(x.placement_group, x.new_placement_group),
          std::tie(y.placement_group, y.new_placement_group))
      .in("Efa", std::tie(x.efa, x.gpu_direct), std::tie(y.efa, y.gpu_direct))
      .in("DisableSimultaneousMultithreading", x.single_thread, y.single_thread)
      .in("CapacityReservationTarget", x.reservation, y.reservation)
      .in("DetailedMonitoring", x.detailed_monitoring, y.detailed_monitoring)
      .in("Proxy", x.proxy, y.proxy)
      .in("KeyName", x.key_pair, y.key_pair)
      .in("Imds", std::tie(a.metadata_secured, a.allows_imds_v1), std::tie(b.metadata_secured, b.allows_imds_v1))
      .in("UseEc2Hostnames", a.keeps_cloud_host_names, b.keeps_cloud_host_names);
}

Differences loose_differences(const Group& before, const Group& next) {
  const AwsMachine& x = before.machine.aws;
  const AwsMachine& y = next.machine.aws;
  return Differences()
      .in("OnNodeUpdated", before.machine.actions.on_updated, next.machine.actions.on_updated)
      .in("Tags", x.tags, y.tags)
      .in("AllowedIps", x.ssh_from, y.ssh_from)
      .in("its permissions", std::tie(x.identity.policies, x.identity.buckets),
          std::tie(y.identity.policies, y.identity.buckets))
      .in("how instances are bought", std::tie(x.spot_price, x.allocation), std::tie(y.spot_price, y.allocation))
      .in("GracetimePeriod", before.grace, next.grace)
      .in("Count", before.role == Role::login ? before.static_nodes.size() : 0,
          next.role == Role::login ? next.static_nodes.size() : 0);
}

template <class Item, class Key>
const Item* named(const std::vector<Item>& items, const Key& name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

// Adds what only one side has, and gives `compare` what both do.
template <class Item>
void pair_up(std::vector<Change>& changes, const std::string& kind, std::string_view prefix, Takes takes,
             const std::vector<Item>& before, const std::vector<Item>& next, const auto& compare) {
  for (const auto& item : next) {
    if (const Item* earlier = named(before, item.name)) {
      compare(*earlier, item);
    } else {
      changes.push_back({"create", kind, fmt::format("{}{}", prefix, item.name), "the file has it now", takes});
    }
  }
  for (const auto& item : before) {
    if (named(next, item.name) == nullptr)
      changes.push_back({"delete", kind, fmt::format("{}{}", prefix, item.name), "the file no longer has it", takes});
  }
}

void add(std::vector<Change>& changes, std::string kind, std::string name, const Differences& differences,
         Takes takes) {
  if (differences.any()) changes.push_back({"update", std::move(kind), std::move(name), differences.text(), takes});
}

void add_scheduling(std::vector<Change>& changes, const Scheduling& a, const Scheduling& b) {
  add(changes, "slurm", "settings",
      Differences()
          .in("CustomSlurmSettings", a.settings, b.settings)
          .in("CustomSlurmSettingsIncludeFile", a.included.content, b.included.content)
          .in("EnableMemoryBasedScheduling", a.by_memory, b.by_memory)
          .in("accounting", a.accounting, b.accounting)
          .in("HealthChecks", a.gpu_checks, b.gpu_checks)
          .in("FastStart", a.fast_start, b.fast_start)
          .in("the head's name", a.controller_name, b.controller_name),
      Takes::restart);
  add(changes, "slurm", "timers",
      Differences()
          .in("ScaledownIdletime", a.idle_time, b.idle_time)
          .in("the boot timeout", a.boot_timeout, b.boot_timeout),
      Takes::reload);
  pair_up(changes, "queue", "", Takes::restart, a.partitions, b.partitions,
          [&](const Partition& x, const Partition& y) {
            add(changes, "queue", y.name,
                Differences()
                    .in("CustomSlurmSettings", x.settings, y.settings)
                    .in("JobExclusiveAllocation", x.exclusive, y.exclusive)
                    .in("when its nodes are released", x.powers_down_on_idle, y.powers_down_on_idle)
                    .in("SpareNodes", x.spare_nodes, y.spare_nodes)
                    .in("whether it is the default", x.is_default, y.is_default)
                    .in("its shared nodes", x.borrowed, y.borrowed),
                Takes::reload);
            pair_up(changes, "nodeset", y.name + "/", Takes::restart, x.nodesets, y.nodesets,
                    [&](const Nodeset& m, const Nodeset& n) {
                      add(changes, "nodeset", fmt::format("{}/{}", y.name, n.name),
                          Differences()
                              .in("MinCount", m.static_nodes.count, n.static_nodes.count)
                              .in("MaxCount", m.static_nodes.count + m.dynamic_nodes.count,
                                  n.static_nodes.count + n.dynamic_nodes.count)
                              .in("the nodes' size", std::tie(m.shape, m.multithreading, m.schedulable_memory_mib),
                                  std::tie(n.shape, n.multithreading, n.schedulable_memory_mib))
                              .in("their features", m.dynamic_nodes.features, n.dynamic_nodes.features)
                              .in("their priority", std::tie(m.static_nodes.weight, m.dynamic_nodes.weight),
                                  std::tie(n.static_nodes.weight, n.dynamic_nodes.weight))
                              .in("CustomSlurmSettings", m.settings, n.settings),
                          Takes::restart);
                    });
          });
}

void add_the_rest(std::vector<Change>& changes, const Spec& a, const Spec& b) {
  pair_up(changes, "login-pool", "", Takes::in_place, a.login_pools, b.login_pools, [](const auto&, const auto&) {});
  // The storage itself is a resource, and no update deletes it.
  pair_up(changes, "mount", "", Takes::in_place, a.mounts, b.mounts, [&](const Mount& x, const Mount& y) {
    add(changes, "mount", y.name, Differences().in("MountDir", x.path, y.path), Takes::in_place);
  });
  pair_up(changes, "user", "", Takes::in_place, a.logins.users, b.logins.users,
          [&](const ListedUser& x, const ListedUser& y) {
            add(changes, "user", y.name,
                Differences().in("Uid", x.id, y.id).in("Sudo", x.has_sudo, y.has_sudo).in("PublicKeys", x.keys, y.keys),
                Takes::in_place);
          });
  add(changes, "cluster", "settings",
      Differences()
          .in("ScalingStrategy", a.scaling, b.scaling)
          .in("QueueUpdateStrategy", a.update_strategy, b.update_strategy)
          .in("HoldFailedNodes", a.hold_failed_nodes, b.hold_failed_nodes)
          .in("SpendCap", a.caps, b.caps)
          .in("OnDemandFallback", a.fallback_queues, b.fallback_queues)
          .in("DirectoryService", a.logins.directory, b.logins.directory)
          .in("SshNeedsJob", a.logins.need_a_job, b.logins.need_a_job)
          .in("MungeKeySecretArn", a.munge_key_secret, b.munge_key_secret)
          .in("sudo", a.user_has_sudo, b.user_has_sudo),
      Takes::in_place);
}

bool is_stranded(slurm::Job job, const Spec& before, const Spec& next) {
  if (misfit_of(job, before)) return false;
  std::erase_if(job.partitions,
                [&](const std::string& name) { return has_queue(before, name) && !has_queue(next, name); });
  return job.partitions.empty() || misfit_of(job, next);
}

}  // namespace

std::string_view name_of(Takes takes) {
  switch (takes) {
    case Takes::in_place: return "in-place";
    case Takes::reload: return "reload";
    case Takes::restart: return "restart";
    case Takes::replacement: return "replacement";
  }
  std::unreachable();
}

Impact impact_of(const Spec& before, const Spec& next, std::span<const NodeStatus> nodes,
                 std::span<const slurm::Job> jobs) {
  Impact impact;
  add_scheduling(impact.changes, before.scheduling, next.scheduling);
  add_the_rest(impact.changes, before, next);

  const auto earlier_groups = groups_of(before);
  std::set<NodeName> had;
  for (const auto& group : earlier_groups) {
    had.insert(group.static_nodes.begin(), group.static_nodes.end());
    had.insert(group.dynamic_nodes.begin(), group.dynamic_nodes.end());
  }
  std::map<NodeName, std::string> machines;
  std::map<GroupName, std::string> reasons;
  for (const auto& group : groups_of(next)) {
    const NodeConfig config = config_of(next, group);
    const std::string machine = machine_digest(config);
    for (const auto* names : {&group.static_nodes, &group.dynamic_nodes}) {
      for (const auto& name : *names) machines[name] = machine;
    }
    const Group* earlier = named(earlier_groups, group.name);
    if (earlier == nullptr) continue;
    const std::string kind = group.role == Role::compute ? "nodeset"
                             : group.role == Role::login ? "login-pool"
                                                         : "instance";
    const std::string name = group.name.text().substr(group.name.text().find(':') + 1);
    add(impact.changes, kind, name, loose_differences(*earlier, group), Takes::in_place);
    if (machine_digest(config_of(before, *earlier)) == machine) continue;
    reasons[group.name] = fixed_differences(config_of(before, *earlier), config).text();
    impact.changes.push_back({"update", kind, name, reasons[group.name], Takes::replacement});
  }

  std::map<NodeName, std::vector<slurm::JobId>> jobs_on;
  for (const auto& job : jobs) {
    if (job.is_pending() && is_stranded(job, before, next)) impact.stranded.push_back(job.id);
    for (const auto& node : job.is_active() ? job.nodes : std::vector<NodeName>{}) jobs_on[node].push_back(job.id);
  }
  std::set<slurm::JobId> running;
  for (const auto& node : nodes) {
    const std::string* machine = find_in(machines, node.name);
    if (node.role == Role::head || !had.contains(node.name) || (machine != nullptr && *machine == node.machine))
      continue;
    const std::string* reason = find_in(reasons, node.group);
    if (machine != nullptr && reason == nullptr && !node.machine.empty())
      continue;  // an earlier update has sent it away
    impact.changes.push_back({machine != nullptr ? "replace" : "delete", "node", node.name.text(),
                              machine == nullptr  ? "the file no longer has it"
                              : reason != nullptr ? *reason
                                                  : "its agent is of an older neap",
                              Takes::replacement, jobs_on[node.name]});
    impact.replaces_compute_nodes |= node.role == Role::compute && !node.machine.empty();
    for (const auto& job : jobs_on[node.name]) {
      if (running.insert(job).second) impact.running.push_back(job);
    }
  }
  return impact;
}

}  // namespace neap::fleet
