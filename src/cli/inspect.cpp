// list, status, logs, exec and ssh: they look into clusters and change none.

#include <unistd.h>

#include <algorithm>

#include "base/hostlist.h"
#include "cli/locate.h"
#include "cli/verbs.h"
#include "deploy/health.h"

namespace neap::cli {
namespace {

Result<NodeName> node_named(const Arguments& arguments, const Spec& spec) {
  NodeName node = arguments.node.empty() ? head_node : NodeName(arguments.node);
  std::vector<NodeName> all;
  for (const auto& group : groups_of(spec)) {
    all.insert(all.end(), group.static_nodes.begin(), group.static_nodes.end());
    all.insert(all.end(), group.dynamic_nodes.begin(), group.dynamic_nodes.end());
  }
  if (std::ranges::count(all, node) > 0) return node;
  return fail("no_such_node", fmt::format("{} has no node {}", spec.name, node),
              fmt::format("name one of {}", hostlist_of(all)));
}

Result<deploy::Health> examine_or_explain(provider::Cluster& cluster, const ClusterName& name) {
  auto health = deploy::examine(cluster, name);
  if (!health && health.error().code == "no_such_cluster") return Failure(absence_of(name, cluster.location));
  return health;
}

Finding remains_of(const ClusterName& name, std::span<const provider::Found> found) {
  if (deploy::teardown_of(found, false).removed.empty()) {
    return {.code = "kept_data",
            .severity = Severity::note,
            .message = fmt::format("{} is gone, but its shared storage was kept", name),
            .fix = fmt::format("neap up adopts it; neap down {} --delete-data deletes it", name)};
  }
  return {.code = "interrupted",
          .severity = Severity::warning,
          .message = fmt::format("an interrupted up or down has left parts of {}", name),
          .fix = fmt::format("run neap up again, or neap down {}", name)};
}

Result<> add_clusters(const provider::Location& location, ListView& view, std::vector<Finding>& findings) {
  for (const auto& name : NEAP_TRY(provider::list_clusters(location))) {
    provider::Cluster cluster = NEAP_TRY(provider::open_cluster(location, name));
    const auto health = deploy::examine(cluster, name);
    if (health) {
      view.clusters.push_back(
          {.name = name, .provider = location.provider, .region = cluster.location.region, .status = health->status});
    } else if (health.error().code != "no_such_cluster") {
      view.clusters.push_back({.name = name, .provider = location.provider, .status = {.state = ClusterState::failed}});
      findings.push_back({.code = health.error().code,
                          .severity = Severity::warning,
                          .message = fmt::format("{}: {}", name, health.error().cause),
                          .fix = health.error().fix});
    } else if (const auto found = NEAP_TRY(cluster.resources->find()); !found.empty()) {
      findings.push_back(remains_of(name, found));
    }
  }
  return {};
}

}  // namespace

Result<Outcome> list(const Arguments& arguments) {
  std::vector<Finding> findings;
  ListView view;
  for (const auto& location : NEAP_TRY(locations_to_list(arguments))) {
    // One cloud that cannot be reached hides no other's clusters.
    if (const auto added = add_clusters(location, view, findings); !added)
      findings.push_back(to_finding(added.error()));
  }
  if (has_errors(findings) && view.clusters.empty()) return failed(findings);
  return Outcome{.ok = !has_errors(findings), .findings = findings, .view = view};
}

Result<Outcome> status(const Arguments& arguments) {
  auto [name, provider, cluster] = NEAP_TRY(open_named(arguments));
  const Status status = NEAP_TRY(examine_or_explain(cluster, name)).status;
  return Outcome{
      .ok = !has_errors(status.findings),
      .findings = status.findings,
      .view = ClusterView{.name = name, .provider = provider, .region = cluster.location.region, .status = status}};
}

Result<Outcome> logs(const Arguments& arguments) {
  auto [name, provider, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  const NodeName node = NEAP_TRY(node_named(arguments, health.spec));
  std::string log = NEAP_TRY(cluster.store->get(store_key::boot_log(node))).value_or(provider::Object{}).content;
  // A node that has not reached the controller can only have written to its console.
  const auto live = std::ranges::find(health.status.nodes, node, &NodeStatus::name);
  if (live != health.status.nodes.end() && !log.contains(live->instance.text())) {
    log += cluster.instances->console_output(live->instance).value_or("");
  }
  if (log.empty())
    return fail("no_log", fmt::format("{} has never booted", node),
                node == head_node ? "run neap up again" : "run a job on it first");
  return Outcome{.view = LogView{.node = node, .log = log}};
}

Result<Outcome> visit(const Arguments& arguments) {
  auto [name, provider, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  const NodeName node = NEAP_TRY(node_named(arguments, health.spec));
  const auto live = std::ranges::find(health.status.nodes, node, &NodeStatus::name);
  if (live == health.status.nodes.end()) {
    if (health.status.nodes.empty() && !health.status.findings.empty()) return failed(health.status.findings);
    return fail("no_instance", fmt::format("{} is not up", node),
                "see neap status; a dynamic node is up only while jobs need it");
  }
  if (arguments.verb == Verb::ssh && live->condition == "booting") {
    return fail("booting", fmt::format("{} is still booting", node), "wait for it; neap logs shows how far it is");
  }
  const provider::Visit visit{.node = *live,
                              .head = health.status.head,
                              .user = health.spec.user,
                              .as_root = arguments.as_root,
                              .argv = arguments.command};
  const Command command =
      NEAP_TRY(arguments.verb == Verb::ssh ? cluster.access->ssh(visit) : cluster.access->exec(visit));
  if (!arguments.json) return replace_process(command);
  const Output output = NEAP_TRY(run_with_input(command, std::chrono::years(1), STDIN_FILENO));
  return Outcome{.ok = output.exit.succeeded(), .view = CommandView{.output = output}};
}

}  // namespace neap::cli
