#include "slurm/commands.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/hostlist.h"
#include "base/ports.h"
#include "base/text.h"
#include "protocol/layout.h"

namespace neap::slurm {
namespace {

constexpr Duration patience = 60s;
// One argument holds at most 128 KiB.
constexpr std::size_t batch = 5000;

std::string new_terminator() { return "|k" + random_hex(16); }

// It takes the same time for each node, however they differ, which sinfo does not.
Result<> show_nodes(const Installation& slurm, std::function<void(NodeRecord&&)> take, const NodeName& only = {}) {
  NodeRecordReader reader(std::move(take));
  std::vector<std::string> arguments{"--all", "--oneliner", "show", "nodes"};
  if (!only.empty()) arguments.push_back(only.text());
  NEAP_TRY(for_each_line_of(slurm.command("bin/scontrol", std::move(arguments)), patience,
                            [&](std::string_view line) { reader.read(line); }));
  reader.finish();
  return {};
}

// Slower, but it holds no text that could pass for a node.
Result<NodeReports> list_nodes(const Installation& slurm) {
  const auto sinfo = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"--all", "--noheader"});
    return output_of(slurm.command("bin/sinfo", std::move(arguments)), patience);
  };
  NodeReports nodes = NEAP_TRY(parse_node_listing(NEAP_TRY(sinfo({"--Format", node_listing_format}))));
  const std::string terminator = new_terminator();
  NEAP_TRY(add_reasons(nodes, NEAP_TRY(sinfo({"--list-reasons", "--Format", reason_listing_format + terminator})),
                       terminator));
  return nodes;
}

}  // namespace

std::string_view name_of(Transition transition) {
  switch (transition) {
    case Transition::power_up: return "power_up";
    case Transition::power_down: return "power_down";
    case Transition::power_down_force: return "power_down_force";
    case Transition::resume: return "resume";
    case Transition::drain: return "drain";
    case Transition::cut_off:
    case Transition::down: return "down";
  }
  std::unreachable();
}

Result<Version> read_version(const Installation& slurm) {
  const std::string text = NEAP_TRY(output_of(slurm.command("sbin/slurmd", {"-V"}), patience));
  const auto version = parse_version(text);
  if (version && *version >= oldest_supported) return *version;
  return fail("old_slurm", fmt::format("neap needs Slurm 22.05 or later, and slurmd says that it is {}", trim(text)),
              "use an image with a newer Slurm");
}

bool slurmctld_listens() { return is_listening(layout::slurmctld_port); }

Result<> ping(const Installation& slurm) {
  NEAP_TRY(output_of(slurm.command("bin/scontrol", {"--oneliner", "show", "partitions"}), patience));
  return {};
}

Result<std::map<std::string, std::string>> read_partition_states(const Installation& slurm) {
  const std::string shown =
      NEAP_TRY(output_of(slurm.command("bin/scontrol", {"--all", "--oneliner", "show", "partitions"}), patience));
  std::map<std::string, std::string> states;
  std::string name;
  for (const auto word : words_of(shown)) {
    const std::string value(word.substr(word.find('=') + 1));
    if (word.starts_with("PartitionName=")) name = value;
    if (word.starts_with("State=")) states.emplace(name, value);
  }
  return states;
}

// A forged record names a node that the caller does not know, or repeats one that it does.
Result<NodeReports> read_nodes(const Installation& slurm) {
  NodeReports nodes;
  NodeState last;
  std::size_t records = 0;
  NEAP_TRY(show_nodes(slurm, [&](NodeRecord&& record) {
    if (record.state != last.text()) last = NodeState(record.state);
    nodes[NodeName(std::move(record.name))] = {last, std::move(record.reason)};
    ++records;
  }));
  return records > nodes.size() ? list_nodes(slurm) : Result<NodeReports>(std::move(nodes));
}

// Anything forged comes after the real record.
Result<NodeState> read_node_state(const Installation& slurm, const NodeName& node) {
  std::vector<NodeState> states;
  const auto take = [&](NodeRecord&& record) { states.emplace_back(record.state); };
  NEAP_TRY(show_nodes(slurm, take, node));
  if (!states.empty()) return states.front();
  return fail("command_failed", fmt::format("scontrol shows no node {}", node), "see /var/log/slurmctld.log");
}

Result<std::vector<NodeRecord>> read_node_records(const Installation& slurm) {
  std::vector<NodeRecord> records;
  NEAP_TRY(show_nodes(slurm, [&](NodeRecord&& record) { records.push_back(std::move(record)); }));
  if (std::ranges::none_of(records, &NodeRecord::doubtful)) return records;
  const NodeReports truth = NEAP_TRY(list_nodes(slurm));
  std::set<std::string> names;
  std::vector<NodeRecord> confirmed;
  // Of two with one name, the one that sinfo bears out comes first.
  for (const bool must_agree : {true, false}) {
    for (const auto& record : records) {
      const auto real = truth.find(NodeName(record.name));
      if (real == truth.end() || (must_agree && NodeReport{NodeState(record.state), record.reason} != real->second))
        continue;
      if (!names.insert(record.name).second) continue;
      NodeRecord& kept = confirmed.emplace_back(record);
      kept.state = real->second.state.text();
      kept.reason = real->second.reason;
      kept.doubtful = false;
    }
  }
  return confirmed;
}

Result<std::vector<Job>> read_jobs(const Installation& slurm, std::vector<std::string> filter) {
  const std::string terminator = new_terminator();
  filter.insert(filter.end(), {"--all", "--noheader", "--Format", job_listing_format + terminator});
  return parse_job_listing(NEAP_TRY(output_of(slurm.command("bin/squeue", std::move(filter)), patience)), terminator);
}

Result<> change_nodes(const Installation& slurm, std::span<const NodeName> nodes, Transition transition,
                      std::string_view reason) {
  Result<> outcome;
  for (std::size_t first = 0; first < nodes.size(); first += batch) {
    const auto some = nodes.subspan(first, std::min(batch, nodes.size() - first));
    std::vector<std::string> arguments{"update", "nodename=" + hostlist_of(some),
                                       fmt::format("state={}", name_of(transition))};
    if (transition == Transition::cut_off)
      arguments.push_back(fmt::format("nodeaddr={}", fmt::join(std::vector(some.size(), layout::nowhere), ",")));
    if (!reason.empty()) arguments.push_back(fmt::format("reason={}", reason));
    if (const auto done = output_of(slurm.command("bin/scontrol", arguments), patience); !done)
      outcome = Failure(done.error());
  }
  return outcome;
}

Result<> change_jobs(const Installation& slurm, std::span<const JobId> jobs, JobChange change) {
  Result<> outcome;
  for (std::size_t first = 0; first < jobs.size(); first += batch) {
    const std::string ids =
        fmt::format("{}", fmt::join(jobs.subspan(first, std::min(batch, jobs.size() - first)), ","));
    // Without Incomplete, a job that has just succeeded would run again.
    std::vector<std::string> arguments{"requeue", "Incomplete", ids};
    if (change == JobChange::start_now) arguments = {"update", "jobid=" + ids, "starttime=now"};
    if (change == JobChange::release) arguments = {"release", ids};
    if (const auto done = output_of(slurm.command("bin/scontrol", arguments), patience); !done)
      outcome = Failure(done.error());
  }
  return outcome;
}

}  // namespace neap::slurm
