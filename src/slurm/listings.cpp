#include "slurm/listings.h"

#include "base/hostlist.h"
#include "base/text.h"

namespace neap::slurm {
namespace {

Failure unreadable(std::string_view program, std::string_view line) {
  return fail("slurm_output", fmt::format("{} printed a line that neap cannot read: {}", program, line.substr(0, 200)),
              "report this as a bug, with Slurm's version");
}

}  // namespace

Result<NodeStates> parse_node_listing(std::string_view text) {
  NodeStates nodes;
  for (const auto line : lines_of(text)) {
    const auto fields = split(trim(line), '|');
    if (fields.size() != 2) return unreadable("sinfo", line);
    const NodeState state(fields[0]);
    for (auto& name : NEAP_TRY(expand_hostlist(fields[1]))) nodes.insert_or_assign(NodeName(std::move(name)), state);
  }
  return nodes;
}

Result<std::vector<NodeName>> parse_reason_listing(std::string_view text, std::string_view terminator,
                                                   std::string_view prefix) {
  std::vector<NodeName> nodes;
  for (auto end = text.find(terminator); end != std::string_view::npos; end = text.find(terminator)) {
    const std::string_view record = trim(text.substr(0, end));
    text.remove_prefix(end + terminator.size());
    const auto bar = record.find('|');
    if (bar == std::string_view::npos) return unreadable("sinfo", record);
    if (!record.substr(bar + 1).starts_with(prefix)) continue;
    for (auto& name : NEAP_TRY(expand_hostlist(record.substr(0, bar)))) nodes.emplace_back(std::move(name));
  }
  return nodes;
}

Result<std::vector<Job>> parse_job_listing(std::string_view text) {
  std::vector<Job> jobs;
  for (const auto line : lines_of(text)) {
    const auto fields = split(trim(line), '|');
    const auto restarts = fields.size() == 4 ? parse_integer(fields[2]) : std::nullopt;
    if (!restarts) return unreadable("squeue", line);
    const auto partitions = split(fields[3], ',');
    jobs.push_back({.id = std::string(fields[0]),
                    .state = std::string(fields[1]),
                    .restarts = static_cast<int>(*restarts),
                    .partitions = {partitions.begin(), partitions.end()}});
  }
  return jobs;
}

}  // namespace neap::slurm
