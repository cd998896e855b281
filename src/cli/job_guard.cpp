#include "cli/job_guard.h"

#include <algorithm>

#include "deploy/health.h"
#include "slurm/commands.h"

namespace neap::cli {

std::vector<std::string> jobs_at_risk(std::span<const slurm::Job> jobs, const Spec& before, const Spec& next) {
  const auto is_removed = [&](const std::string& name) {
    const auto has_it = [&](const Spec& spec) {
      return std::ranges::count(spec.scheduling.partitions, name, &Partition::name) > 0;
    };
    return has_it(before) && !has_it(next);
  };
  std::vector<std::string> ids;
  for (const auto& job : jobs) {
    const bool has_started = job.state != "PENDING" && job.state != "CONFIGURING";
    if (has_started || std::ranges::any_of(job.partitions, is_removed)) ids.push_back(job.id);
  }
  return ids;
}

Result<> check_no_job_is_at_risk(provider::Cluster& cluster, const deploy::Proposal& proposal) {
  const Spec& next = proposal.desired.spec;
  const auto health = deploy::examine(cluster, next.name);
  if (!health || health->spec == next) return {};
  const auto head = std::ranges::find(health->status.nodes, head_node, &NodeStatus::name);
  // Nothing may stand between a broken head and the file that mends it.
  if (head == health->status.nodes.end() || head->condition != "ready") return {};
  provider::Visit visit{
      .node = *head, .head = head->instance, .user = health->spec.user, .argv = slurm::job_listing_arguments()};
  visit.as_root = true;
  visit.argv.insert(visit.argv.begin(), "squeue");
  const auto listed = output_of(NEAP_TRY(cluster.access->exec(visit)), 60s);
  if (!listed) return {};
  auto ids = jobs_at_risk(NEAP_TRY(slurm::parse_job_listing(*listed)), health->spec, next);
  if (ids.empty()) return {};
  const std::size_t count = ids.size();
  ids.resize(std::min<std::size_t>(count, 20));
  return fail("jobs_at_risk",
              fmt::format("a changed file replaces the cluster's nodes, which could end job {}{}", fmt::join(ids, ", "),
                          count > ids.size() ? fmt::format(" and {} more", count - ids.size()) : ""),
              "wait until they have finished, or cancel them with scancel; then run neap up again");
}

}  // namespace neap::cli
