#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/builders.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "replay/tables.h"

namespace neap::cli {
namespace {

using Row = std::vector<std::string>;

std::string table(const std::vector<Row>& rows, std::string_view indent = "") {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    text += fmt::format("{}{}\n", indent, trim(line));
  }
  return text;
}

std::string whereabouts_of(const ClusterView& cluster) {
  return std::string(trim(
      fmt::format("{} {}", name_of(cluster.location.provider), cluster.location.region + cluster.location.project)));
}

std::string unpriced_line(const Estimate& estimate) {
  return estimate.is_whole()
             ? ""
             : fmt::format("Not counted, for want of a price or a size: {}.\n", fmt::join(estimate.unpriced, ", "));
}

std::string cost_text(const std::optional<CostRange>& cost) {
  if (!cost) return {};
  std::vector<Row> rows;
  for (const auto& [label, hour] : {std::pair("idle", &cost->idle), std::pair("full size", &cost->full)}) {
    rows.push_back({label, format_estimate(hour->total()),
                    hour->storage == Estimate{}
                        ? ""
                        : fmt::format("(compute {}, storage {})", format_estimate(hour->compute),
                                      format_estimate(hour->storage))});
  }
  std::vector<std::string> caps;
  if (cost->caps.per_hour) caps.push_back(format_dollars(*cost->caps.per_hour) + " an hour");
  if (cost->caps.per_month) caps.push_back(format_dollars(*cost->caps.per_month) + " a month");
  return fmt::format("Estimated cost per hour:\n{}{}{}", table(rows, "  "),
                     unpriced_line(cost->idle.total() + cost->full.total()),
                     caps.empty() ? "" : fmt::format("Compute nodes are capped at {}.\n", fmt::join(caps, " and ")));
}

// The dearest few. --json has more.
std::string spend_tables(const Spend& spend) {
  constexpr std::size_t shown = 5;
  std::string text;
  for (const auto& [title, costs] : {std::pair("QUEUE", &spend.queues), std::pair("USER", &spend.users)}) {
    std::vector<std::pair<std::string, Estimate>> sorted(costs->begin(), costs->end());
    std::ranges::sort(sorted, std::greater{}, [](const auto& each) { return std::tie(each.second.known, each.first); });
    std::vector<Row> rows{{title, "SPENT"}};
    Estimate rest;
    for (const auto& [name, cost] : sorted) {
      if (rows.size() > shown) {
        rest += cost;
      } else {
        rows.push_back({name, format_estimate(cost)});
      }
    }
    if (sorted.size() > shown) rows.push_back({fmt::format("({} more)", sorted.size() - shown), format_estimate(rest)});
    if (!sorted.empty()) text += table(rows, "  ");
  }
  std::vector<Row> rows{{"JOB", "USER", "QUEUE", "SPENT"}};
  for (const JobSpend& job : spend.jobs) {
    if (rows.size() <= shown) rows.push_back({job.job, job.user, job.queue, format_estimate(job.cost)});
  }
  if (!spend.jobs.empty()) text += table(rows, "  ");
  return text;
}

std::string show(std::monostate) { return {}; }

std::string show(const FileView& file) {
  std::vector<Row> rows{{"QUEUE", "NODES", "KIND", "INSTANCE TYPE"}};
  for (const auto& partition : file.spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      for (const auto& [range, kind] :
           {std::pair(&nodeset.static_nodes, "static"), std::pair(&nodeset.dynamic_nodes, "dynamic")}) {
        if (range->count == 0) continue;
        rows.push_back({partition.name + (partition.is_default ? "*" : ""), hostlist_in(*range), kind,
                        fmt::format("{}", fmt::join(nodeset.machine.instance_types, ","))});
      }
    }
    for (const auto& nodes : partition.borrowed)
      rows.push_back({partition.name + (partition.is_default ? "*" : ""), nodes, "shared", ""});
  }
  std::string text = fmt::format("{} is valid.\n{}", file.path, table(rows));
  for (const auto& pool : file.spec.login_pools)
    text += fmt::format("Login pool {}: {}\n", pool.name, counted(pool.count, "node"));
  for (const auto& mount : file.spec.mounts) text += fmt::format("Shared storage: {} ({})\n", mount.path, mount.kind);
  return text;
}

std::string show(const WrittenView& written) {
  const std::string network =
      written.made.empty() ? "" : fmt::format("Its VPC stays after neap down. Delete it with: {}\n", written.removal);
  return fmt::format("Wrote {}. Start it with: neap up {}\n{}", written.path, shell_quote(written.path), network);
}

std::string show(const PlanView& plan) { return to_text(plan); }

std::string show(const ClusterView& cluster) {
  const Status& status = cluster.status;
  std::string text = headline_of(cluster) + "\n";
  std::vector<Row> rows{{"NODE", "ROLE", "CONDITION", "ADDRESS", "SLURM"}};
  for (const auto& node : status.nodes) {
    rows.push_back({node.name.text(), std::string(name_of(node.role)),
                    node.step.empty() ? node.condition : fmt::format("{} ({})", node.condition, node.step),
                    node.address.text(), node.slurm_state});
  }
  if (!status.nodes.empty()) text += table(rows);
  for (const auto& pool : status.login_pools)
    text += fmt::format("The login pool {} is at {} ({}).\n", pool.name, pool.address, pool.scheme);
  rows = {{"NODESET", "USABLE"}};
  for (const auto& [name, capacity] : status.nodesets) {
    if (capacity.usable < capacity.configured)
      rows.push_back({name.text(), fmt::format("{}/{}", capacity.usable, capacity.configured)});
  }
  if (rows.size() > 1 && status.nodesets.size() > 1) text += table(rows);
  for (const std::string& line : spend_lines(cluster)) text += line + "\n";
  if (status.spend && !cluster.steps) text += spend_tables(*status.spend);
  if (cluster.steps && cluster.changes.empty() && status.state == ClusterState::ready && status.capacity.usable > 0) {
    text += fmt::format("Try: neap exec {0} -- srun hostname, or neap ssh {0}\n", cluster.name);
  }
  return text;
}

std::string show(const ListView& list) {
  if (list.clusters.empty()) return "No clusters.\n";
  std::vector<Row> rows{{"NAME", "PROVIDER", "STATE", "INSTANCES", "USABLE NODES"}};
  for (const auto& cluster : list.clusters) {
    const Status& status = cluster.status;
    rows.push_back({cluster.name.text(), whereabouts_of(cluster), std::string(name_of(status.state)),
                    status.nodes.empty() ? "-" : std::to_string(status.nodes.size()),
                    fmt::format("{}/{}", status.capacity.usable, status.capacity.configured)});
  }
  return table(rows);
}

std::string section(std::string_view title, const std::vector<provider::Found>& resources) {
  std::vector<Row> rows;
  rows.reserve(resources.size());
  for (const auto& found : resources) rows.push_back({found.key.kind, found.id});
  return rows.empty() ? "" : fmt::format("{}:\n{}", title, table(rows, "  "));
}

std::string show(const ReceiptView& view) {
  const deploy::Receipt& receipt = view.receipt;
  std::string text =
      section("Deleted", receipt.deleted) + section(fmt::format("Kept ({})", view.why_kept), receipt.kept);
  if (view.monthly)
    text += fmt::format("Estimated cost per month of what is kept: {}.\n{}", format_estimate(*view.monthly),
                        unpriced_line(*view.monthly));
  if (!receipt.remaining.empty() || receipt.deleted.empty()) return text + section("Remaining", receipt.remaining);
  return fmt::format("{}Nothing {}of {} remains.\n", text, receipt.kept.empty() ? "" : "else ", view.label);
}

std::string advice_on(const provider::Location& location, const provider::Remains& remains) {
  const std::string command =
      fmt::format("neap leftovers{} --delete {}", flag_for(location), shell_quote(remains.deployment));
  if (std::ranges::count(remains.found, provider::volume_resource, &provider::Found::key) > 0)
    return fmt::format("neap up rebuilds its head node. To delete all of it instead: {} --delete-data", command);
  if (remains.maker == image_maker) {
    return fmt::format("neap image list{0} finishes the build. To give the image up: neap image delete {1}{0}",
                       flag_for(location), shell_quote(remains.deployment));
  }
  if (remains.maker == provider::maker::init) return "Nothing uses this network. To delete it: " + command;
  const bool is_only_data = deploy::teardown_of(remains.found, false).removed.empty();
  return is_only_data ? fmt::format("To delete this data: {} --delete-data", command)
                      : "To delete all but data: " + command;
}

std::string show(const LeftoversView& view) {
  std::string text;
  for (const auto& [location, remains] : view.remains) {
    std::vector<Row> rows;
    rows.reserve(remains.found.size());
    for (const auto& found : remains.found)
      rows.push_back({found.key.kind, found.id, found.nature == provider::Nature::data ? "(data)" : ""});
    text += fmt::format("{} ({}) has left {}:\n{}{}\n", remains.deployment, remains.maker, place_of(location),
                        table(rows, "  "), advice_on(location, remains));
  }
  if (!text.empty()) return text;
  const bool saw_no_cloud = view.places == std::vector{place_of({})};
  return fmt::format("No leftovers {}.{}\n", fmt::join(view.places, ", or "),
                     saw_no_cloud ? " For a cloud, add --region or --project." : "");
}

std::string show(AnswerView) { return {}; }
std::string show(const MessageView& view) { return view.message + "\n"; }

std::string show(const AuditView& audit) {
  const std::string cured = audit.cured.empty() ? "" : fmt::format("Cured {}.\n", hostlist_of(audit.cured));
  return fmt::format("{}{} of {} usable.\n", cured, audit.capacity.usable, counted(audit.capacity.configured, "node"));
}

std::string show(const EventsView& view) {
  std::string text;
  for (const auto& event : view.events) {
    std::string message = event.message;
    std::ranges::replace_if(message, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    text += fmt::format("{}  {:16}  {}{}{}\n", format_time(event.at), event.code, event.nodes,
                        event.nodes.empty() ? "" : ": ", message);
  }
  return text.empty() ? "No events.\n" : text;
}

std::string_view effect_of(fleet::Takes takes) {
  switch (takes) {
    case fleet::Takes::in_place: return "nothing restarts";
    case fleet::Takes::reload: return "Slurm reloads";
    case fleet::Takes::restart: return "Slurm's daemons restart, and jobs go on";
    case fleet::Takes::replacement: return "its nodes are replaced";
  }
  std::unreachable();
}

// Nodes that go for one reason share a row.
void add_changes(std::vector<Row>& rows, const std::vector<fleet::Change>& changes) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> nodes;
  for (const auto& change : changes) {
    if (change.kind != "node") {
      rows.push_back({change.action, label_of({change.kind, change.name}),
                      fmt::format("({}; {})", change.reason, effect_of(change.takes))});
      continue;
    }
    const std::string jobs = change.jobs.empty() ? "" : fmt::format("; running job {}", fmt::join(change.jobs, ", "));
    nodes[{change.action, change.reason + jobs}].push_back(change.name);
  }
  for (const auto& [key, names] : nodes)
    rows.push_back({key.first, "node " + compress_hostlist(names), fmt::format("({})", key.second)});
}

std::string show(const ImageView& image) {
  std::vector<Row> rows{{"id", image.id},         {"parent", image.parent},
                        {"step", image.step},     {"builder", image.builder},
                        {"kernel", image.kernel}, {"modules", fmt::format("{}", fmt::join(image.modules, ", "))},
                        {"Slurm", image.slurm}};
  const bool has_passed = image.state == "checked";
  std::erase_if(rows, [&](const Row& row) { return row[1].empty() || (has_passed && row[0] == "parent"); });
  const std::string next =
      fmt::format("The image is made by the first neap image list {}{} after its builder is done.\n", image.name,
                  flag_for(image.location));
  return fmt::format("{} {}: {}\n{}{}", image.name, place_of(image.location),
                     has_passed ? "checked, and has what that cluster needs" : image.state, table(rows, "  "),
                     image.state == "building" ? next : "");
}

std::string show(const ImagesView& view) {
  std::vector<Row> rows{{"NAME", "WHERE", "STATE", "ID", "STARTED", "REMARK"}};
  for (const ImageView& image : view.images) {
    rows.push_back({image.name, place_of(image.location), image.state, image.id, image.started,
                    image.findings.empty() ? image.step : std::string(split(image.findings[0].message, '\n')[0])});
  }
  return view.images.empty() ? "No images.\n" : table(rows);
}

std::string show(const ReplayView& view) {
  const replay::Study& study = *view.study;
  std::string text = view.lists_jobs ? table(replay::job_table(study, study.as_written.jobs)) + "\n" : "";
  text += fmt::format("{}\n{}", replay::headline_of(study), table(replay::summary_of(study)));
  if (study.as_written.queues.size() > 1) text += "\n" + table(replay::queue_table(study.as_written));
  if (!study.sweep.empty()) text += "\n" + table(replay::sweep_table(study));
  return view.page.empty() ? text : fmt::format("{}\nWrote {}.\n", text, view.page);
}

std::string show(const LogView& log) { return log.log; }

std::string show(const CommandView& command) { return command.output.out; }

}  // namespace

std::string headline_of(const ClusterView& cluster) {
  const Status& status = cluster.status;
  return fmt::format("{} ({}) is {}: {} of {} usable.", cluster.name, whereabouts_of(cluster), name_of(status.state),
                     status.capacity.usable, counted(status.capacity.configured, "compute node"));
}

std::vector<std::string> spend_lines(const ClusterView& cluster) {
  const auto& spend = cluster.status.spend;
  if (!spend) return {};
  std::vector lines{fmt::format("Estimate: {} an hour now, {} since {}.", format_estimate(spend->rate.total()),
                                format_estimate(spend->total.total()), format_time(spend->since).substr(0, 10))};
  std::vector<std::string> parts;
  if (const auto idle = idle_share(*spend)) {
    parts.push_back(fmt::format("{:.0f}% idle so far", 100 * *idle));
  } else if (!spend->idle.is_whole()) {
    parts.emplace_back("idle share unknown");
  }
  // A cap counts what has a price.
  const auto add_cap = [&](const Estimate& used, const std::optional<Dollars>& cap, std::string_view period) {
    if (cap)
      parts.push_back(fmt::format("{}{} of {} {}", format_dollars(used.known), used.is_whole() ? "" : "+",
                                  format_dollars(*cap), period));
  };
  add_cap(spend->node_rate, spend->caps.per_hour, "an hour");
  add_cap(spend->month, spend->caps.per_month, "a month");
  if (!parts.empty()) lines.push_back(fmt::format("Nodes: {}.", fmt::join(parts, ", ")));
  if (const std::string unpriced = unpriced_line(spend->total.total() + spend->rate.total()); !unpriced.empty())
    lines.emplace_back(trim(unpriced));
  return lines;
}

std::string label_of(const provider::ResourceKey& key) {
  return key.kind == key.name ? key.kind : fmt::format("{} {}", key.kind, key.name);
}

std::string to_text(const PlanView& plan) {
  if (plan.steps.empty())
    return fmt::format("{} is as its file says: nothing to change.\n{}", plan.name, cost_text(plan.cost));
  std::vector<Row> rows;
  rows.reserve(plan.steps.size());
  for (const auto& step : plan.steps) {
    rows.push_back({std::string(name_of(step.action)), label_of(step.key),
                    step.action == deploy::Action::create ? "" : fmt::format("({})", step.reason)});
  }
  add_changes(rows, plan.changes);
  std::string text = fmt::format("Plan for {}{}:\n{}", plan.name,
                                 plan.location.provider == ProviderKind::local ? "" : " " + place_of(plan.location),
                                 table(rows, "  "));
  rows.clear();
  for (const auto& endpoint : plan.endpoints) rows.push_back({endpoint.url, endpoint.purpose});
  if (!rows.empty()) text += "Its nodes must reach:\n" + table(rows, "  ");
  return text + cost_text(plan.cost);
}

std::string to_text(const Outcome& outcome) {
  return std::visit([](const auto& view) { return show(view); }, outcome.view);
}

}  // namespace neap::cli
