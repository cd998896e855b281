#include "cli/lookup.h"

#include <algorithm>

#include "base/hostlist.h"
#include "cli/locate.h"

namespace neap::cli {

Result<deploy::Health> examine_or_explain(provider::Cluster& cluster, const ClusterName& name) {
  auto health = deploy::examine(cluster, name);
  if (!health && health.error().code == "no_such_cluster") return Failure(absence_of(name, cluster.location));
  return health;
}

Result<NodeName> node_named(const std::string& name, const deploy::Health& health) {
  const Spec& spec = health.desired.spec;
  if (name == head_name(spec.scheduling)) return head_node;
  std::vector<NodeName> all;
  all.reserve(health.status.nodes.size());
  for (const auto& node : health.status.nodes) all.push_back(node.name);
  for (const auto& group : groups_of(spec)) {
    all.insert(all.end(), group.static_nodes.begin(), group.static_nodes.end());
    all.insert(all.end(), group.dynamic_nodes.begin(), group.dynamic_nodes.end());
  }
  if (std::ranges::count(all, NodeName(name)) > 0) return NodeName(name);
  return fail("no_such_node", fmt::format("{} has no node {}", spec.name, name),
              fmt::format("name one of {}", hostlist_of(all)));
}

Result<slurm::Installation> slurm_of(provider::Cluster& cluster, const deploy::Health& health) {
  const Status& status = health.status;
  if (status.nodes.empty() || status.nodes.front().condition != "ready")
    return fail("head_not_ready", "the head node is not ready, so Slurm cannot be asked", "see neap status");
  const Spec& spec = health.desired.spec;
  // PrivateData can hide other users' jobs.
  const provider::Visit visit{.node = status.nodes.front(),
                              .head = status.head,
                              .user = spec.user,
                              .as_root = spec.user_has_sudo,
                              .argv = {"false"}};
  const Command fallback = NEAP_TRY(cluster.access->exec(visit));
  return slurm::Installation{.elsewhere = [&cluster, visit, fallback](std::vector<std::string> argv) {
    provider::Visit own = visit;
    own.argv = std::move(argv);
    return cluster.access->exec(own).value_or(fallback);
  }};
}

Result<std::vector<Event>> events_of(provider::Cluster& cluster) {
  const auto stored = NEAP_TRY(cluster.store->get(store_key::events));
  return stored ? NEAP_TRY(decode<EventLog>(stored->content)).events : std::vector<Event>{};
}

}  // namespace neap::cli
