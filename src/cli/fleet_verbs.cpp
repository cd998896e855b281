// stop, start and inject.

#include <algorithm>

#include "cli/locate.h"
#include "cli/lookup.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "deploy/update.h"

namespace neap::cli {
namespace {

using provider::Fault;

Result<Fault> fault_named(const std::string& name) {
  for (const Fault fault : {Fault::no_capacity, Fault::kill, Fault::hang, Fault::reclaim, Fault::clear}) {
    if (name == name_of(fault)) return fault;
  }
  return fail("usage", fmt::format("there is no fault {}", name),
              "write no-capacity NODESET, kill NODE, hang NODE, reclaim NODE, or clear all");
}

Result<GroupName> nodeset_named(const std::string& name, const Spec& spec) {
  std::vector<GroupName> all;
  for (const auto& group : groups_of(spec)) {
    if (group.role != Role::head) all.push_back(group.name);
  }
  if (std::ranges::count(all, GroupName(name)) > 0) return GroupName(name);
  return fail("no_such_nodeset", fmt::format("{} has no nodeset {}", spec.name, name),
              fmt::format("name one of {}", fmt::join(all, ", ")));
}

Result<InstanceId> instance_named(const std::string& name, const deploy::Health& health) {
  const NodeName node = NEAP_TRY(node_named(name, health));
  const auto live = std::ranges::find(health.status.nodes, node, &NodeStatus::name);
  if (live != health.status.nodes.end()) return live->instance;
  return fail("no_instance", fmt::format("{} is not up", node),
              "see neap status; a dynamic node is up only while jobs need it");
}

}  // namespace

Result<Desired> request_fleet(provider::Cluster& cluster, bool stops) {
  return deploy::amend(cluster, [&](Desired& wishes) {
    wishes.stopped = stops;
    if (!stops) ++wishes.starts;
  });
}

Result<Outcome> stop_or_start(const Arguments& arguments) {
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  NEAP_TRY(examine_or_explain(cluster, name));
  const Desired desired = NEAP_TRY(request_fleet(cluster, arguments.verb == Verb::stop));
  Progress terminal;
  const auto is_done = [&](const Status& status) {
    return arguments.no_wait || status.settled || has_errors(status.findings);
  };
  const Status status = NEAP_TRY(deploy::await_status(cluster, desired, is_done, terminal.for_deployer()));
  return Outcome{.ok = !has_errors(status.findings),
                 .findings = status.findings,
                 .view = ClusterView{.name = name, .location = cluster.location, .status = status}};
}

Result<Outcome> inject(const Arguments& arguments) {
  const Fault fault = NEAP_TRY(fault_named(arguments.fault));
  if (fault == Fault::clear && arguments.target != "all")
    return fail("usage", "clear ends every fault at once", "write: clear all");
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  if (!cluster.faults)
    return fail("unsupported", fmt::format("{} is in a cloud, and faults are injected only into local clusters", name),
                "rehearse its file with neap up --provider local");
  const GroupName group =
      fault == Fault::no_capacity ? NEAP_TRY(nodeset_named(arguments.target, health.desired.spec)) : GroupName();
  const InstanceId instance =
      group.empty() && fault != Fault::clear ? NEAP_TRY(instance_named(arguments.target, health)) : InstanceId();
  NEAP_TRY(cluster.faults->inject(fault, group, instance));
  return Outcome{
      .view = MessageView{fault == Fault::clear
                              ? fmt::format("Cleared. neap tries again by itself; neap start {} does so now.", name)
                              : fmt::format("Injected {} into {}. Follow it with: neap events {}", arguments.fault,
                                            arguments.target, name)}};
}

}  // namespace neap::cli
