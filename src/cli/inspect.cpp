// list, status, logs, exec and ssh: they look into clusters and change none.

#include <unistd.h>

#include <algorithm>
#include <random>
#include <set>

#include "cli/locate.h"
#include "cli/lookup.h"
#include "cli/verbs.h"
#include "deploy/health.h"

namespace neap::cli {
namespace {

// Any that is in service, so that users spread over the pool.
std::optional<NodeName> pick_login_node(const Arguments& arguments, const Status& status) {
  if (arguments.verb != Verb::ssh || (arguments.node.empty() && !arguments.command.empty())) return std::nullopt;
  std::vector<NodeName> ready;
  for (const auto& node : status.nodes) {
    const bool is_wanted = arguments.node.empty() ? node.group.text().starts_with("login:")
                                                  : node.group == group_name_of({.name = arguments.node});
    if (is_wanted && node.condition == "ready") ready.push_back(node.name);
  }
  if (ready.empty()) return std::nullopt;
  return ready[std::random_device()() % ready.size()];
}

Finding remains_of(const ClusterName& name, const provider::Location& location,
                   std::span<const provider::Found> found) {
  if (deploy::teardown_of(found, false).removed.empty()) {
    return {.code = "kept_data",
            .severity = Severity::note,
            .message = fmt::format("{} is gone, but its shared storage was kept", name),
            .fix = fmt::format("neap up adopts it; neap down {}{} --delete-data deletes it", name, flag_for(location))};
  }
  return {.code = "interrupted",
          .severity = Severity::warning,
          .message = fmt::format("an interrupted up or down has left parts of {}", name),
          .fix = fmt::format("run neap up again, or neap down {}{}", name, flag_for(location))};
}

Result<> add_clusters(const provider::Location& location, ListView& view, std::vector<Finding>& findings) {
  for (const auto& name : NEAP_TRY(provider::list_clusters(location))) {
    provider::Cluster cluster = NEAP_TRY(provider::open_cluster(location, name));
    const auto health = deploy::examine(cluster, name);
    if (health) {
      view.clusters.push_back({.name = name, .location = cluster.location, .status = health->status});
    } else if (health.error().code != "no_such_cluster") {
      view.clusters.push_back({.name = name, .location = location, .status = {.state = ClusterState::failed}});
      findings.push_back({.code = health.error().code,
                          .severity = Severity::warning,
                          .message = fmt::format("{}: {}", name, health.error().cause),
                          .fix = health.error().fix});
    } else if (const auto found = NEAP_TRY(cluster.resources->find()); !found.empty()) {
      findings.push_back(remains_of(name, cluster.location, found));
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
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  const Status status = NEAP_TRY(examine_or_explain(cluster, name)).status;
  return Outcome{.ok = !has_errors(status.findings),
                 .findings = status.findings,
                 .view = ClusterView{.name = name, .location = cluster.location, .status = status}};
}

Result<Outcome> logs(const Arguments& arguments) {
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  constexpr std::size_t renamed_tail = std::string_view("-old-1a2b").size();
  // A canary, or a node that an update has removed, is known by its log alone.
  const NodeName node = arguments.node.empty() ? head_node : NodeName(arguments.node);
  const NodeName booted_as(node.text().substr(
      0, node.text().size() > renamed_tail && node.text().substr(node.text().size() - renamed_tail).starts_with("-old-")
             ? node.text().size() - renamed_tail
             : std::string::npos));
  const bool is_a_name = !arguments.node.contains('/');
  std::string log;
  for (const NodeName& known_as : std::set{booted_as, node}) {
    if (is_a_name)
      log += NEAP_TRY(cluster.store->get(store_key::boot_log(known_as))).value_or(provider::Object{}).content;
  }
  if (log.empty()) NEAP_TRY(node_named(node.text(), health));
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
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  const auto picked = pick_login_node(arguments, health.status);
  const NodeName node =
      picked ? *picked : NEAP_TRY(node_named(arguments.node.empty() ? head_node.text() : arguments.node, health));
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
                              .user = health.desired.spec.user,
                              .as_root = arguments.as_root,
                              .argv = arguments.command};
  const Command command =
      NEAP_TRY(arguments.verb == Verb::ssh ? cluster.access->ssh(visit) : cluster.access->exec(visit));
  if (!arguments.json) return replace_process(command);
  const Output output = NEAP_TRY(run_with_input(command, std::chrono::years(1), STDIN_FILENO));
  return Outcome{.ok = output.exit.succeeded(), .view = CommandView{.output = output}};
}

}  // namespace neap::cli
