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

static std::vector<deploy::Step> node_steps(const Status& status, const Spec& next) {
  std::map<NodeName, std::string> digests;
  for (const auto& group : groups_of(next)) {
    const std::string digest = digest_of(config_of(next, group));
    for (const auto* names : {&group.static_nodes, &group.dynamic_nodes}) {
      for (const auto& name : *names) digests[name] = digest;
    }
  }
  std::vector<deploy::Step> steps;
  for (const auto& node : status.nodes) {
    const bool stays = digests.contains(node.name);
    if (node.role == Role::head || (stays && digests[node.name] == node.config)) continue;
    steps.push_back(
        {.action = stays ? deploy::Action::replace : deploy::Action::remove,
         .key = {.kind = "node", .name = node.name.text()},
         .reason = stays ? "its scripts, its settings or Slurm's configuration changed" : "the file no longer has it"});
  }
  return steps;
}

Result<Impact> impact_of(provider::Cluster& cluster, const deploy::Proposal& proposal) {
  const Spec& next = proposal.desired.spec;
  if (proposal.found.empty()) return Impact{};
  const auto health = deploy::examine(cluster, next.name);
  if (!health || health->spec == next) return Impact{};
  Impact impact{.nodes = node_steps(health->status, next)};
  const auto head = std::ranges::find(health->status.nodes, head_node, &NodeStatus::name);
  // Nothing may stand between a broken head and the file that mends it.
  if (head == health->status.nodes.end() || head->condition != "ready") return impact;
  provider::Visit visit{
      .node = *head, .head = head->instance, .user = health->spec.user, .argv = slurm::job_listing_arguments()};
  visit.as_root = health->spec.user_has_sudo;  // PrivateData can hide other users' jobs
  visit.argv.insert(visit.argv.begin(), "squeue");
  const auto command = cluster.access->exec(visit);
  const auto listed = command ? output_of(*command, 60s) : Failure(command.error());
  if (listed) impact.jobs = jobs_at_risk(NEAP_TRY(slurm::parse_job_listing(*listed)), health->spec, next);
  const auto busy = std::ranges::find(health->status.nodes, "busy", &NodeStatus::condition);
  if (listed || busy == health->status.nodes.end()) return impact;
  return fail("jobs_at_risk",
              fmt::format("a changed file replaces the cluster's nodes; {} is busy, and the queue cannot be read: {}",
                          busy->name, listed.error().cause),
              "wait until neap status shows no busy node; then run neap up again");
}

Error refusal_for(std::vector<std::string> jobs) {
  const std::size_t count = jobs.size();
  jobs.resize(std::min<std::size_t>(count, 20));
  return {"jobs_at_risk",
          fmt::format("a changed file replaces the cluster's nodes, which could end job {}{}", fmt::join(jobs, ", "),
                      count > jobs.size() ? fmt::format(" and {} more", count - jobs.size()) : ""),
          "wait until they have finished, or cancel them with scancel; then run neap up again"};
}

}  // namespace neap::cli
