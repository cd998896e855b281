#include "fleet/explain.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "fleet/caps.h"
#include "fleet/fit.h"

namespace neap::fleet {
namespace {

constexpr std::size_t events_shown = 4;

struct Meaning {
  std::string_view reasons;  // the starts of Slurm's words
  std::string_view code;
  std::string_view message;
  std::string_view fix;
};

// Those for which no node is to blame.
constexpr auto own_reasons = std::to_array<Meaning>({
    {"JobHeld", "job_held", "it is on hold", "release it with scontrol release"},
    {"DependencyNeverSatisfied", "dependency", "a job that it depends on has ended the wrong way",
     "cancel it, or change its Dependency with scontrol update"},
    {"Dependency", "dependency", "it waits for another job", "see which with scontrol show job"},
    {"BeginTime", "begin_time", "its start time has not come", "wait, or run scontrol update jobid=ID starttime=now"},
    {"launch JobLaunchFailure user_env job_requeued_in_held", "job_held",
     "Slurm could not launch it, and has put it on hold",
     "read /var/log/slurmctld.log on the head node, then scontrol release it"},
    {"PartitionTimeLimit", "too_long", "it asks for more time than its queue allows", "lower its --time"},
    {"PartitionDown PartitionInactive", "queue_closed", "its queue is closed",
     "open it with scontrol update partition=NAME state=up, or move the job"},
    {"PartitionConfig PartitionNodeLimit BadConstraints", "too_large",
     "no nodes of its queue can give what it asks for",
     "compare scontrol show job with sinfo -N -l; change the job, or the file"},
    {"QOS Assoc InvalidQOS InvalidAccount AccountNotAllowed JobArrayTaskLimit", "limit",
     "a limit on its user, account, QOS or array holds it back",
     "wait for its neighbours to end, or have the limit raised"},
    {"Licenses", "licences", "the licences that it needs are in use", "see scontrol show licenses"},
    {"Reservation", "reservation", "its reservation is not active", "see scontrol show reservations"},
});

std::vector<NodeName> nodes_in(std::string_view hostlist) {
  std::vector<NodeName> nodes;
  for (auto& name : expand_hostlist(hostlist).value_or(std::vector<std::string>{})) nodes.emplace_back(std::move(name));
  return nodes;
}

// The status's findings about these nodes, each narrowed to them.
std::vector<Finding> findings_about(const std::set<NodeName>& nodes, const Status& status) {
  std::vector<Finding> findings;
  for (const auto& finding : status.findings) {
    auto named = nodes_in(finding.nodes);
    std::erase_if(named, [&](const NodeName& node) { return !nodes.contains(node); });
    if (named.empty()) continue;
    Finding& narrowed = findings.emplace_back(finding);
    narrowed.nodes = hostlist_of(named);
    narrowed.count = static_cast<int>(named.size());
  }
  return findings;
}

// What keeps the controller from starting any node.
std::vector<Finding> troubles_in(const Status& status) {
  std::vector<Finding> troubles;
  for (const auto& finding : status.findings) {
    if (finding.severity == Severity::error && (finding.count == 0 || finding.nodes == head_node.text()))
      troubles.push_back(finding);
  }
  return troubles;
}

void append(std::vector<Finding>& findings, const std::vector<Finding>& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

std::set<NodeName> candidates_for(const slurm::Job& job, const Spec& spec) {
  std::set<NodeName> nodes(job.required_nodes.begin(), job.required_nodes.end());
  if (std::ssize(nodes) >= job.node_count) return nodes;
  const auto add = [&](std::vector<NodeName> names) { nodes.insert(names.begin(), names.end()); };
  for (const auto& partition : spec.scheduling.partitions) {
    if (std::ranges::count(job.partitions, partition.name) == 0) continue;
    for (const auto& hostlist : partition.borrowed) add(nodes_in(hostlist));
    for (const auto& nodeset : partition.nodesets) {
      add(names_in(nodeset.static_nodes));
      add(names_in(nodeset.dynamic_nodes));
    }
  }
  return nodes;
}

std::string progress_of(const NodeStatus* node) {
  if (node == nullptr) return "waiting for an instance";
  return node->step.empty() ? node->condition : "at the boot step " + node->step;
}

const NodeStatus* status_of(const NodeName& name, const Status& status) {
  const auto found = std::ranges::find(status.nodes, name, &NodeStatus::name);
  return found == status.nodes.end() ? nullptr : &*found;
}

std::vector<Finding> explain_start(const slurm::Job& job, const Evidence& evidence) {
  std::map<NodeName, const NodeStatus*> live;
  for (const auto& node : evidence.status.nodes) live[node.name] = &node;
  std::map<std::string, std::vector<NodeName>> by_progress;
  for (const auto& node : job.nodes) by_progress[progress_of(live[node])].push_back(node);
  std::vector<std::string> parts;
  parts.reserve(by_progress.size());
  for (const auto& [progress, nodes] : by_progress) parts.push_back(fmt::format("{} {}", hostlist_of(nodes), progress));
  std::vector<Finding> findings = troubles_in(evidence.status);
  findings.push_back(
      {"booting", Severity::note,
       fmt::format("job {} has its nodes, and waits for them to boot: {}", job.id, fmt::join(parts, "; ")),
       "wait; neap logs --node shows a node's progress"});
  append(findings, findings_about({job.nodes.begin(), job.nodes.end()}, evidence.status));
  return findings;
}

std::optional<Error> lasting_cap_on(const slurm::Job& job, const Evidence& evidence) {
  const auto& queues = evidence.spec.scheduling.partitions;
  std::optional<Error> cap;
  for (const auto& name : job.partitions) {
    const auto queue = std::ranges::find(queues, name, &Partition::name);
    if (queue == queues.end()) continue;
    cap = never_under_the_caps(evidence.prices, evidence.spec, *queue, job.node_count);
    if (!cap) break;
  }
  return cap;
}

std::vector<Finding> explain_wait(const slurm::Job& job, const Evidence& evidence) {
  const std::string slurm_says = fmt::format("Slurm's reason is {}", job.reason);
  const auto candidates = candidates_for(job, evidence.spec);
  if (const auto misfit = misfit_of(job, evidence.spec)) {
    return {{"too_large", Severity::warning, fmt::format("job {} cannot run: {}", job.id, *misfit),
             "change the job with scontrol update, or cancel it; or change the file and run neap up"}};
  }
  if (const auto cap = lasting_cap_on(job, evidence))
    return {
        {cap->code, Severity::warning, fmt::format("job {} cannot get its nodes: {}", job.id, cap->cause), cap->fix}};
  if (candidates.empty() &&
      (job.reason.starts_with("Partition") || job.reason.starts_with("ReqNode") || job.reason.starts_with("Nodes") ||
       job.reason == "Resources" || job.reason == "Priority")) {
    return {{"stranded_jobs", Severity::warning,
             fmt::format("job {} waits in {}, which the cluster's file does not have; {}", job.id,
                         fmt::join(job.partitions, ", "), slurm_says),
             "if that queue was removed, move the job with scontrol update jobid=ID partition=QUEUE, or cancel it"}};
  }
  std::vector<Finding> findings = findings_about(candidates, evidence.status);
  const auto meaning = std::ranges::find_if(own_reasons, [&](const Meaning& each) {
    return std::ranges::any_of(words_of(each.reasons),
                               [&](std::string_view word) { return job.reason.starts_with(word); });
  });
  // A requeue's delay and a "bad constraint" can both come of failed nodes.
  const bool may_be_a_symptom = job.reason == "BeginTime"
                                    ? job.restarts > 0
                                    : job.reason == "BadConstraints" || job.reason == "PartitionNodeLimit";
  if (meaning != own_reasons.end()) {
    if (!may_be_a_symptom) findings.clear();
    findings.push_back({std::string(meaning->code), Severity::note,
                        fmt::format("job {} waits because {}; {}", job.id, meaning->message, slurm_says),
                        std::string(meaning->fix)});
    return findings;
  }
  int named = 0;
  for (const auto& finding : findings) named += finding.count;
  const auto busy = std::ranges::count_if(evidence.status.nodes, [&](const NodeStatus& node) {
    return (node.condition == "busy" || node.condition == "booting") && candidates.contains(node.name);
  });
  const bool nodes_are_to_blame =
      named > 0 && (std::ssize(candidates) - named - busy < job.node_count ||
                    job.reason.starts_with("ReqNodeNotAvail") || job.reason.starts_with("Nodes required"));
  const Finding waiting{
      nodes_are_to_blame         ? "waiting"
      : job.reason == "Priority" ? "priority"
                                 : "resources",
      Severity::note,
      fmt::format("job {} needs {} of the {} that it could have (in use: {}; with a finding: {}). {}", job.id,
                  counted(job.node_count, "node"), candidates.size(), busy, named, slurm_says),
      nodes_are_to_blame ? "nothing more: it starts by itself when its nodes are back"
                         : "wait for the jobs ahead of it, or raise MaxCount and run neap up"};
  findings.insert(nodes_are_to_blame ? findings.end() : findings.begin(), waiting);
  auto all = troubles_in(evidence.status);
  append(all, findings);
  return all;
}

// The node that they are about may be gone, or serving again.
std::vector<Finding> failed_checks_before(const slurm::Job& job, const Evidence& evidence) {
  std::vector<Finding> findings;
  std::set<std::string> nodes;
  // A name is used again, so the latest word on it counts.
  for (const auto& event : std::views::reverse(evidence.events)) {
    if (event.message.contains(fmt::format("check failed before job {}:", job.id)) && nodes.insert(event.nodes).second)
      findings.push_back({"node_gpu_failed", Severity::note, event.message, "", {}, event.nodes, event.count});
  }
  return findings;
}

std::vector<Finding> explain_state(const slurm::Job& job, const Evidence& evidence) {
  if (job.is_pending()) return explain_wait(job, evidence);
  if (job.state == "CONFIGURING") return explain_start(job, evidence);
  const std::string where = job.nodes.empty() ? "" : " on " + hostlist_of(job.nodes);
  std::vector<Finding> findings{
      {"not_waiting", Severity::note, fmt::format("job {} does not wait: it is {}{}", job.id, job.state, where), ""}};
  auto about = findings_about({job.nodes.begin(), job.nodes.end()}, evidence.status);
  findings.insert(job.state == "NODE_FAIL" ? findings.begin() : findings.end(), about.begin(), about.end());
  return findings;
}

}  // namespace

std::vector<Finding> explain(const slurm::Job& job, const Evidence& evidence) {
  std::vector<Finding> findings = explain_state(job, evidence);
  for (Finding& check : failed_checks_before(job, evidence)) {
    const auto is_it = [&](const Finding& each) { return each.code == check.code && each.nodes == check.nodes; };
    if (std::ranges::none_of(findings, is_it)) findings.push_back(std::move(check));
  }
  return findings;
}

std::vector<Finding> explain(const NodeName& node, const Evidence& evidence) {
  std::vector<Finding> findings = findings_about({node}, evidence.status);
  if (node != head_node) append(findings, troubles_in(evidence.status));
  const NodeStatus* live = status_of(node, evidence.status);
  if (live != nullptr) {
    findings.push_back({live->condition,
                        Severity::note,
                        fmt::format("it is {} on the instance {}{}", progress_of(live), live->instance,
                                    live->slurm_state.empty() ? "" : "; Slurm has it as " + live->slurm_state),
                        "",
                        {},
                        node.text(),
                        1});
  } else if (findings.empty()) {
    findings.push_back(
        {"off", Severity::note, "it has no instance, and gets one when it is needed", "", {}, node.text(), 1});
  }
  std::vector<Finding> history;
  for (auto event = evidence.events.rbegin(); event != evidence.events.rend() && history.size() < events_shown;
       ++event) {
    if (std::ranges::count(nodes_in(event->nodes), node) == 0) continue;
    history.push_back(
        {"event", Severity::note, fmt::format("{} {}: {}", format_time(event->at), event->code, event->message), ""});
  }
  append(findings, history);
  return findings;
}

}  // namespace neap::fleet
