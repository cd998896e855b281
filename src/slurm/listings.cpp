#include "slurm/listings.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"

namespace neap::slurm {
namespace {

Failure unreadable(std::string_view program, std::string_view line) {
  return fail("slurm_output", fmt::format("{} printed a line that neap cannot read: {}", program, line.substr(0, 200)),
              "report this as a bug, with Slurm's version");
}

// Each with `count` fields, of which only the last may hold a bar.
Result<std::vector<std::vector<std::string_view>>> records_in(std::string_view program, std::string_view text,
                                                              std::string_view terminator, std::size_t count) {
  std::vector<std::vector<std::string_view>> records;
  for (auto end = text.find(terminator); end != std::string_view::npos; end = text.find(terminator)) {
    const std::string_view record = trim(text.substr(0, end));
    text.remove_prefix(end + terminator.size());
    auto& fields = records.emplace_back(split(record, '|'));
    if (fields.size() < count) return unreadable(program, record);
    fields.resize(count);
    fields.back() = record.substr(fields.back().data() - record.data());
  }
  if (!trim(text).empty()) return unreadable(program, trim(text));
  return records;
}

Result<std::vector<NodeName>> nodes_in(std::string_view hostlist) {
  std::vector<NodeName> nodes;
  if (hostlist == "(null)") return nodes;
  for (auto& name : NEAP_TRY(expand_hostlist(hostlist))) nodes.emplace_back(std::move(name));
  return nodes;
}

// "2", "2-4", or "2K" for 2,048.
int least_count_in(std::string_view text) {
  text = split(text, '-')[0];
  const int unit = text.ends_with('K') ? 1024 : 1;
  if (unit > 1) text.remove_suffix(1);
  return static_cast<int>(std::clamp<std::int64_t>(parse_integer(text).value_or(1), 0, 1'000'000)) * unit;
}

}  // namespace

Result<NodeReports> parse_node_listing(std::string_view text) {
  NodeReports nodes;
  for (const auto line : lines_of(text)) {
    const auto fields = split(trim(line), '|');
    if (fields.size() != 2) return unreadable("sinfo", line);
    const NodeReport report{.state = NodeState(fields[0])};
    for (auto& name : NEAP_TRY(nodes_in(fields[1]))) nodes[std::move(name)] = report;
  }
  return nodes;
}

Result<> add_reasons(NodeReports& nodes, std::string_view text, std::string_view terminator) {
  for (const auto& fields : NEAP_TRY(records_in("sinfo", text, terminator, 2))) {
    for (const auto& name : NEAP_TRY(nodes_in(fields[0]))) {
      if (nodes.find(name) != nodes.end()) nodes[name].reason = split(fields[1], '\n')[0];
    }
  }
  return {};
}

Result<std::vector<Job>> parse_job_listing(std::string_view text, std::string_view terminator) {
  std::vector<Job> jobs;
  for (const auto& fields : NEAP_TRY(records_in("squeue", text, terminator, 15))) {
    const auto restarts = parse_integer(fields[2]);
    if (!restarts) return unreadable("squeue", fields[0]);
    const auto partitions = split(fields[3], ',');
    // Not inside the braces: a return from there would leak the members that are already made.
    auto nodes = NEAP_TRY(nodes_in(fields[7]));
    auto required_nodes = NEAP_TRY(nodes_in(fields[8]));
    jobs.push_back({.id = JobId(std::string(fields[0])),
                    .state = std::string(fields[1]),
                    .restarts = static_cast<int>(*restarts),
                    .partitions = {partitions.begin(), partitions.end()},
                    .node_count = least_count_in(fields[4]),
                    .can_be_requeued = fields[5] != "0" && fields[6] != "0",
                    .nodes = std::move(nodes),
                    .required_nodes = std::move(required_nodes),
                    .reason = std::string(fields[9]),
                    .label = std::string(fields[10]),
                    .is_batch = fields[5] != "0",
                    .cpus_per_node = least_count_in(fields[11]),
                    .features = fields[14] == "(null)" ? "" : std::string(fields[14]),
                    .user = std::string(fields[12]),
                    .cpus = least_count_in(fields[13])});
  }
  return jobs;
}

}  // namespace neap::slurm
