// list-clusters, describe-cluster and get-cluster-stack-events.

#include <algorithm>

#include "base/digest.h"
#include "base/hostlist.h"
#include "cli/pcluster/instances.h"
#include "cli/pcluster/target.h"

namespace neap::cli::pcluster {
namespace {

bool has_failed_node(const LoginPool& pool, const Status& status) {
  return std::ranges::any_of(status.findings, [&](const Finding& finding) {
    const auto nodes = expand_hostlist(finding.nodes).value_or(std::vector<std::string>{});
    return finding.severity == Severity::error && std::ranges::any_of(nodes, [&](const std::string& node) {
             return node.substr(0, node.rfind('-')) == pool.name;
           });
  });
}

Document pool_document(const LoginPool& pool, const Status& status) {
  int healthy = 0;
  int unhealthy = 0;
  PoolStatus entrance{.scheme = "internal"};
  for (const NodeStatus& node : status.nodes) {
    if (node.group != group_name_of(pool) || node.condition == "departing") continue;
    ++(node.condition == "ready" ? healthy : unhealthy);
    if (node.condition == "ready" && entrance.address.empty()) entrance.address = node.address.text();
  }
  if (const auto balancer = std::ranges::find(status.login_pools, pool.name, &PoolStatus::name);
      balancer != status.login_pools.end())
    entrance = *balancer;
  const bool is_active = healthy > 0 || pool.count == 0;
  Document document{{"status", is_active                       ? "active"
                               : has_failed_node(pool, status) ? "failed"
                                                               : "pending"},
                    {"poolName", pool.name}};
  put_if_set(document, "address", entrance.address);
  put_if_set(document, "scheme", entrance.scheme);
  document["healthyNodes"] = healthy;
  document["unhealthyNodes"] = unhealthy;
  return document;
}

Document tags_document(const Target& target) {
  const auto file = file_of(target.seen);
  Tags tags = file ? file->tags : target.seen.health ? target.seen.health->desired.spec.aws.tags : Tags{};
  tags["parallelcluster:version"] = release;
  tags["parallelcluster:cluster-name"] = target.name.text();
  Document list = Document::array();
  for (const auto& [key, value] : tags) list.push_back({{"value", value}, {"key", key}});
  return list;
}

std::string resource_type(std::string_view kind) {
  if (kind.empty()) return "AWS::CloudFormation::Stack";
  std::string type = "Neap::";
  bool begins_word = true;
  for (const char c : kind) {
    const bool is_a_letter = std::isalnum(static_cast<unsigned char>(c)) != 0;
    if (is_a_letter) type += begins_word ? static_cast<char>(std::toupper(c)) : c;
    begins_word = !is_a_letter;
  }
  return type;
}

}  // namespace

Result<Document> describe(Target& target) {
  const auto& operation = target.seen.last.operation;
  const auto& health = target.seen.health;
  std::optional<provider::Instance> head;
  // A cluster that is being made or deleted may have nothing to ask.
  auto listed = target.cluster.instances->list({});
  if (!listed && target.standing->stage != Stage::in_progress) return Failure(listed.error());
  for (auto& instance : std::move(listed).value_or(std::vector<provider::Instance>{})) {
    if (instance.group == head_group && instance.state != provider::InstanceState::terminated)
      head = std::move(instance);
  }
  const Time created = operation ? operation->created : head ? head->launched : now();
  const auto file = file_of(target.seen);
  Document document{{"creationTime", format_time(created)}};
  if (head && health) document["headNode"] = instance_document(*head, health->desired.spec);
  for (const LoginPool& pool : health ? health->desired.spec.login_pools : std::vector<LoginPool>{})
    document["loginNodes"].push_back(pool_document(pool, health->status));
  document.update(
      {{"version", release},
       {"clusterConfiguration", {{"url", target.cluster.store->url_of(file ? file->key : store_key::desired)}}},
       {"tags", tags_document(target)},
       {"cloudFormationStackStatus", target.standing->stack_status()},
       {"clusterName", target.name.text()},
       {"computeFleetStatus", fleet_status_of(target.seen)},
       {"cloudformationStackArn", target.arn()},
       {"lastUpdatedTime", format_time(operation ? operation->started : created)},
       {"region", target.region},
       {"clusterStatus", target.standing->cluster_status()},
       {"scheduler", {{"type", "slurm"}}}});
  for (const Cause& cause : target.standing->causes) {
    if (target.standing->deed == Deed::creation) {
      document["failures"].push_back({{"failureCode", cause.code}, {"failureReason", cause.reason}});
    } else {
      remark(fmt::format("{}: {}", target.standing->cluster_status(), cause.reason));
    }
  }
  return document;
}

Result<Reply> describe_cluster(const Request& request) {
  Target target = NEAP_TRY(existing_target(request));
  return Reply{NEAP_TRY(describe(target))};
}

Result<Reply> list_clusters(const Request& request) {
  const provider::Location location = NEAP_TRY(provider::open_grounds(NEAP_TRY(place_asked(request)))).location;
  const auto listed = NEAP_TRY(provider::list_clusters(location));
  std::set<ClusterName> names(listed.begin(), listed.end());
  // A new cluster's store does not have its marks yet.
  for (const auto& [name, known] : NEAP_TRY(remembered_clusters())) {
    if (known == location) names.insert(name);
  }
  const auto wanted = request.given.all("--cluster-status");
  Document clusters = Document::array();
  for (const ClusterName& name : names) {
    const Target target = NEAP_TRY(look_at(request, location, name));
    if (target.standing && (wanted.empty() || std::ranges::count(wanted, target.standing->cluster_status()) > 0))
      clusters.push_back(target.summary());
  }
  return Reply{{{"clusters", clusters}}};
}

Result<Reply> get_cluster_stack_events(const Request& request) {
  const Target target = NEAP_TRY(existing_target(request));
  auto history = target.seen.last.operation.value_or(Operation{}).history;
  std::ranges::reverse(history);
  // Nobody records what `neap up` does, or a worker's own end.
  const auto latest = std::ranges::find(history, "", &Milestone::kind);
  if (latest == history.end() || (!target.seen.last.is_running && latest->status != target.standing->stack_status()))
    history.insert(history.begin(),
                   {.at = now(), .status = target.standing->stack_status(), .reason = target.standing->reason()});
  Document events = Document::array();
  for (const auto& [at, kind, name, status, reason] : history) {
    const std::string logical = kind.empty() ? target.name.text() : name;
    Document event{{"eventId", short_digest(fmt::format("{} {} {} {}", format_time(at), kind, name, status))},
                   {"physicalResourceId", kind.empty() ? target.arn() : name},
                   {"resourceStatus", status},
                   {"stackId", target.arn()},
                   {"stackName", target.name.text()},
                   {"logicalResourceId", logical},
                   {"resourceType", resource_type(kind)},
                   {"timestamp", format_time(at)}};
    put_if_set(event, "resourceStatusReason", reason);
    events.push_back(std::move(event));
  }
  return Reply{{{"events", events}}};
}

}  // namespace neap::cli::pcluster
