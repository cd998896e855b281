// Scripts depend on these fields: add to them, but keep each one.

#include <algorithm>
#include <cmath>

#include "base/hostlist.h"
#include "base/json_library.h"
#include "base/text.h"
#include "cli/output.h"
#include "replay/study.h"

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

// As each format's own tool writes them.
std::vector<std::string> hostlists_of(const Nodeset& nodeset, Conventions conventions) {
  std::vector<std::string> hostlists;
  std::vector<NodeName> all;
  for (const NodeRange* range : {&nodeset.static_nodes, &nodeset.dynamic_nodes}) {
    if (range->count > 0) hostlists.push_back(hostlist_in(*range));
    if (conventions == Conventions::toolkit) std::ranges::move(names_in(*range), std::back_inserter(all));
  }
  return all.empty() ? hostlists : std::vector{hostlist_of(all)};
}

Document describe_partition(const Partition& partition, const Spec& spec) {
  Document nodesets = Document::array();
  const auto add = [&](const Nodeset& nodeset) {
    nodesets.push_back({{"name", nodeset.name},
                        {"static", nodeset.static_nodes.count},
                        {"dynamic", nodeset.dynamic_nodes.count},
                        {"hostlists", hostlists_of(nodeset, spec.conventions)}});
  };
  std::ranges::for_each(partition.nodesets, add);
  const Nodeset* last = nullptr;
  for (const auto& [nodeset, range] :
       partition.borrowed.empty() ? std::vector<RangeOfNodeset>{} : ranges_in(spec.scheduling)) {
    const auto is_of_range = [&prefix = range->prefix](const std::string& hostlist) {
      return hostlist.starts_with(prefix + "[");
    };
    if (std::ranges::any_of(partition.borrowed, is_of_range) && std::exchange(last, nodeset) != nodeset) add(*nodeset);
  }
  return {{"name", partition.name}, {"default", partition.is_default}, {"nodesets", nodesets}};
}

Document describe_step(const deploy::Step& step) {
  return {{"action", name_of(step.action)}, {"kind", step.key.kind}, {"name", step.key.name}, {"reason", step.reason}};
}

Document describe_jobs(const std::vector<slurm::JobId>& jobs) {
  return array_of(jobs, [](const slurm::JobId& id) { return parse_integer(id.text()).value_or(0); });
}

Document describe_steps(const std::vector<deploy::Step>& steps, const std::vector<fleet::Change>& changes) {
  Document all = array_of(steps, describe_step);
  for (const auto& change : changes) {
    all.push_back({{"action", change.action},
                   {"kind", change.kind},
                   {"name", change.name},
                   {"reason", change.reason},
                   {"takes_hold", name_of(change.takes)},
                   {"jobs", describe_jobs(change.jobs)}});
  }
  return all;
}

Document describe_capacity(const Capacity& capacity) {
  return {{"configured", capacity.configured}, {"usable", capacity.usable}};
}

Document describe_event(const Event& event) {
  return {{"time", format_time(event.at)},
          {"code", event.code},
          {"message", event.message},
          {"nodes", event.nodes},
          {"count", event.count}};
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
  return {{"name", cluster.name.text()},
          {"provider", name_of(cluster.location.provider)},
          {"region", cluster.location.region},
          {"project", cluster.location.project},
          {"state", name_of(cluster.status.state)},
          {"capacity", describe_capacity(cluster.status.capacity)}};
}

// A sum that lacks a price is null, so that no script takes its known part for the whole.
Document describe_estimate(const Estimate& estimate) {
  const Dollars known = std::round(estimate.known * 1e9) / 1e9;
  return {{"usd", estimate.is_whole() ? Document(known) : Document()},
          {"at_least", known},
          {"unpriced", estimate.unpriced}};
}

Document describe_cost(const Cost& cost) {
  Document out = describe_estimate(cost.total());
  out["compute"] = describe_estimate(cost.compute);
  out["storage"] = describe_estimate(cost.storage);
  return out;
}

Document number_or_null(const std::optional<double>& number) { return number ? Document(*number) : Document(); }

Document describe_caps(const Caps& caps) {
  return {{"per_hour", number_or_null(caps.per_hour)}, {"per_month", number_or_null(caps.per_month)}};
}

Document describe_range(const CostRange& cost) {
  return {{"idle_per_hour", describe_cost(cost.idle)},
          {"full_per_hour", describe_cost(cost.full)},
          {"caps", describe_caps(cost.caps)}};
}

Document with_estimate(Document item, const Estimate& estimate) {
  item.update(describe_estimate(estimate));
  return item;
}

Document describe_spend(const Spend& spend) {
  const auto by_name = [](const auto& each) { return with_estimate({{"name", each.first}}, each.second); };
  const auto by_job = [](const JobSpend& job) {
    return with_estimate({{"job", job.job}, {"user", job.user}, {"queue", job.queue}}, job.cost);
  };
  return {{"since", format_time(spend.since)},
          {"until", format_time(spend.until)},
          {"prices_of", spend.prices_of == Time() ? Document() : Document(format_time(spend.prices_of))},
          {"per_hour", describe_cost(spend.rate)},
          {"total", describe_cost(spend.total)},
          {"caps", describe_caps(spend.caps)},
          {"nodes_per_hour", describe_estimate(spend.node_rate)},
          {"nodes_this_month", describe_estimate(spend.month)},
          {"idle", describe_estimate(spend.idle)},
          {"idle_share", number_or_null(idle_share(spend))},
          {"queues", array_of(spend.queues, by_name)},
          {"users", array_of(spend.users, by_name)},
          {"jobs", array_of(spend.jobs, by_job)}};
}

Document fields(std::monostate) { return Document::object(); }

Document fields(const FileView& file) {
  return {{"format", file.format},
          {"partitions", array_of(file.spec.scheduling.partitions,
                                  [&](const Partition& each) { return describe_partition(each, file.spec); })},
          {"mounts", array_of(file.spec.mounts, [](const Mount& mount) {
             return Document{{"path", mount.path}, {"kind", mount.kind}};
           })}};
}

Document fields(const WrittenView& written) {
  Document out{{"path", written.path}};
  if (!written.made.empty()) out["network"] = array_of(written.made, describe_resource);
  return out;
}

Document fields(const PlanView& plan) {
  return {{"jobs_affected", describe_jobs(plan.jobs)},
          {"steps", describe_steps(plan.steps, plan.changes)},
          {"endpoints", array_of(plan.endpoints, describe_endpoint)},
          {"cost", plan.cost ? describe_range(*plan.cost) : Document()}};
}

Document fields(const ClusterView& cluster) {
  Document out = describe_cluster(cluster);
  out["nodes"] = array_of(cluster.status.nodes, describe_node);
  out["nodesets"] = array_of(cluster.status.nodesets, [](const auto& each) {
    return Document{
        {"name", each.first.text()}, {"configured", each.second.configured}, {"usable", each.second.usable}};
  });
  out["login_pools"] = array_of(cluster.status.login_pools, [](const PoolStatus& pool) {
    return Document{{"name", pool.name}, {"address", pool.address}, {"scheme", pool.scheme}};
  });
  out["spend"] = cluster.status.spend ? describe_spend(*cluster.status.spend) : Document();
  if (cluster.steps) out["steps"] = describe_steps(*cluster.steps, cluster.changes);
  return out;
}

Document fields(const ListView& list) { return {{"clusters", array_of(list.clusters, describe_cluster)}}; }

Document fields(const ReceiptView& view) {
  Document kept = array_of(view.receipt.kept, describe_resource);
  for (auto& each : kept) each["reason"] = view.why_kept;
  Document out{{"deleted", array_of(view.receipt.deleted, describe_resource)},
               {"kept", kept},
               {"remaining", array_of(view.receipt.remaining, describe_resource)}};
  if (view.monthly) out["kept_per_month"] = describe_estimate(*view.monthly);
  return out;
}

Document fields(const LeftoversView& view) {
  Document all = Document::array();
  for (const auto& [location, remains] : view.remains) {
    for (const auto& found : remains.found) {
      all.push_back({{"deployment", remains.deployment},
                     {"made_by", remains.maker},
                     {"kind", found.key.kind},
                     {"id", found.id},
                     {"data", found.nature == provider::Nature::data}});
    }
  }
  return {{"leftovers", all}};
}

Document fields(const ImageView& image) {
  return {{"name", image.name},
          {"provider", name_of(image.location.provider)},
          {"region", image.location.region},
          {"project", image.location.project},
          {"state", image.state},
          {"id", image.id},
          {"parent", image.parent},
          {"started", image.started},
          {"step", image.step},
          {"builder", image.builder},
          {"kernel", image.kernel},
          {"modules", image.modules},
          {"slurm", image.slurm},
          {"findings", array_of(image.findings, describe_finding)}};
}

Document fields(const ImagesView& view) {
  return {{"images", array_of(view.images, [](const ImageView& image) { return fields(image); })}};
}

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Document describe_waits(const std::optional<replay::Waits>& waits) {
  if (!waits) return nullptr;
  return {{"mean", seconds_in(waits->mean)},
          {"median", seconds_in(waits->median)},
          {"p95", seconds_in(waits->p95)},
          {"longest", seconds_in(waits->longest)}};
}

Document describe_figures(const replay::Figures& figures) {
  const replay::Levels& hours = figures.hours;
  return {{"jobs", figures.jobs},
          {"wait_seconds", describe_waits(figures.waits)},
          {"node_hours",
           {{"total", hours.nodes()}, {"busy", hours.busy}, {"idle", hours.idle}, {"booting", hours.booting}}},
          {"idle_share", figures.idle_share() ? Document(*figures.idle_share()) : Document()},
          {"boots", figures.launches},
          {"cost", describe_estimate(figures.cost)},
          {"idle_cost", describe_estimate(figures.idle_cost)}};
}

Document describe_report(const replay::Report& report) {
  Document out = describe_figures(report.all);
  out.update({{"jobs_left_out", report.left_out},
              {"peak_nodes", report.peak_nodes},
              {"seconds", seconds_in(report.timeline.end())},
              {"queues", array_of(report.queues, [](const auto& queue) {
                 Document each{{"name", queue.first}};
                 each.update(describe_figures(queue.second));
                 return each;
               })}});
  return out;
}

Document fields(const ReplayView& view) {
  const replay::Study& study = *view.study;
  Document out{{"trace",
                {{"format", study.trace.format},
                 {"rows", study.trace.rows},
                 {"wait_seconds", describe_waits(study.recorded_waits)}}},
               {"boot_seconds", seconds_in(study.boot_time)}};
  out.update(describe_report(study.as_written));
  out["sweep"] = array_of(study.sweep, [&](const replay::Report& report) {
    Document each{{"setting", study.setting}, {"value", report.value}};
    each.update(describe_report(report));
    return each;
  });
  if (!view.page.empty()) out["page"] = view.page;
  if (!view.lists_jobs) return out;
  out["each_job"] = array_of(study.as_written.jobs, [&](const replay::JobOutcome& outcome) {
    const replay::Job& job = study.trace.jobs[outcome.job];
    return Document{{"id", job.id},
                    {"name", job.name},
                    {"user", job.user},
                    {"queue", study.as_written.queues[outcome.queue].first},
                    {"nodes", outcome.nodes},
                    {"wait_seconds", seconds_in(outcome.wait)},
                    {"run_seconds", seconds_in(job.length)},
                    {"cost", describe_estimate(outcome.cost)}};
  });
  return out;
}

Document fields(AnswerView) { return Document::object(); }
Document fields(const AuditView& audit) {
  return {{"capacity", describe_capacity(audit.capacity)}, {"cured", hostlist_of(audit.cured)}};
}
Document fields(const EventsView& view) { return {{"events", array_of(view.events, describe_event)}}; }
Document fields(const MessageView& view) { return {{"message", view.message}}; }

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
