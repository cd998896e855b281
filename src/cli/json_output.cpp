// Scripts depend on these fields: add to them, but keep each one.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/output.h"

namespace neap::cli {
namespace {

using Document = nlohmann::ordered_json;

template <class Items, class Describe>
Document array_of(const Items& items, Describe describe) {
  Document array = Document::array();
  for (const auto& item : items) array.push_back(describe(item));
  return array;
}

Document describe_finding(const Finding& finding) {
  Document out{{"code", finding.code},
               {"severity", name_of(finding.severity)},
               {"message", finding.message},
               {"fix", finding.fix}};
  if (finding.place)
    out.update({{"path", finding.place->path}, {"line", finding.place->line}, {"column", finding.place->column}});
  if (finding.count > 0) out.update({{"nodes", finding.nodes}, {"count", finding.count}});
  return out;
}

Document describe_nodeset(const Nodeset& nodeset) {
  Document hostlists = Document::array();
  for (const NodeRange* range : {&nodeset.static_nodes, &nodeset.dynamic_nodes}) {
    if (range->count > 0) hostlists.push_back(hostlist_in(*range));
  }
  return {{"name", nodeset.name},
          {"static", nodeset.static_nodes.count},
          {"dynamic", nodeset.dynamic_nodes.count},
          {"hostlists", hostlists}};
}

Document describe_partition(const Partition& partition) {
  return {{"name", partition.name},
          {"default", partition.is_default},
          {"nodesets", array_of(partition.nodesets, describe_nodeset)}};
}

Document describe_step(const deploy::Step& step) {
  return {{"action", name_of(step.action)}, {"kind", step.key.kind}, {"name", step.key.name}, {"reason", step.reason}};
}

Document describe_node(const NodeStatus& node) {
  return {{"name", node.name.text()},
          {"role", name_of(node.role)},
          {"condition", node.condition},
          {"slurm_state", node.slurm_state},
          {"instance", node.instance.text()},
          {"address", node.address.text()},
          {"config", node.config},
          {"step", node.step}};
}

Document describe_endpoint(const provider::Endpoint& endpoint) {
  return {{"url", endpoint.url}, {"purpose", endpoint.purpose}};
}

Document describe_resource(const provider::Found& found) { return {{"kind", found.key.kind}, {"id", found.id}}; }

Document describe_cluster(const ClusterView& cluster) {
  const Capacity& capacity = cluster.status.capacity;
  return {{"name", cluster.name.text()},
          {"provider", name_of(cluster.provider)},
          {"region", cluster.region},
          {"state", name_of(cluster.status.state)},
          {"capacity", {{"configured", capacity.configured}, {"usable", capacity.usable}}}};
}

Document fields(std::monostate) { return Document::object(); }

Document fields(const FileView& file) {
  return {{"format", file.format},
          {"partitions", array_of(file.spec.scheduling.partitions, describe_partition)},
          {"mounts", array_of(file.spec.mounts, [](const Mount& mount) {
             return Document{{"path", mount.path}, {"kind", mount.kind}};
           })}};
}

Document fields(const WrittenView& written) { return {{"path", written.path}}; }

Document fields(const PlanView& plan) {
  return {{"jobs_affected", array_of(plan.jobs, [](const std::string& id) { return parse_integer(id).value_or(0); })},
          {"steps", array_of(plan.steps, describe_step)},
          {"endpoints", array_of(plan.endpoints, describe_endpoint)}};
}

Document fields(const ClusterView& cluster) {
  Document out = describe_cluster(cluster);
  out["nodes"] = array_of(cluster.status.nodes, describe_node);
  if (cluster.steps) out["steps"] = array_of(*cluster.steps, describe_step);
  return out;
}

Document fields(const ListView& list) { return {{"clusters", array_of(list.clusters, describe_cluster)}}; }

Document fields(const ReceiptView& view) {
  Document kept = array_of(view.receipt.kept, describe_resource);
  for (auto& each : kept) each["reason"] = reason_for_keeping;
  return {{"deleted", array_of(view.receipt.deleted, describe_resource)},
          {"kept", kept},
          {"remaining", array_of(view.receipt.remaining, describe_resource)}};
}

Document fields(const LogView& log) { return {{"node", log.node.text()}, {"log", log.log}}; }

Document fields(const CommandView& command) {
  return {{"exit_status", command.output.exit.status}, {"stdout", command.output.out}, {"stderr", command.output.err}};
}

}  // namespace

std::string to_json(const Outcome& outcome) {
  Document document{{"ok", outcome.ok}};
  document.update(std::visit([](const auto& view) { return fields(view); }, outcome.view));
  document["findings"] = array_of(outcome.findings, describe_finding);
  return document.dump(2, ' ', false, Document::error_handler_t::replace) + "\n";
}

}  // namespace neap::cli
