#include "controller/starting_jobs.h"

namespace neap::controller {
namespace {

// A live agent answers within milliseconds. By this time a node that hangs has been given up, and its job requeued.
constexpr Duration longest_wait_for_agents = 3min;

}  // namespace

void StartingJobs::add(JobStart start, std::vector<NodeName> nodes, net::Reply reply, Duration patience) {
  review(jobs_.insert(jobs_.end(), {.start = std::move(start),
                                    .nodes = std::move(nodes),
                                    .reply = std::move(reply),
                                    .since = now(),
                                    .deadline = Deadline(patience)}));
}

void StartingJobs::review(Position job) {
  forget_laggards(job);
  const auto behind = fleet::laggards_among(job->nodes, ledger_, hosts_, cursors_);
  if (!behind) return;
  // An srun towards a node that has just hung would fail the job, long before Slurm or neap gives that node up.
  if (!job->unheard) job->unheard = job->nodes.size() > 1 ? Nodes(job->nodes.begin(), job->nodes.end()) : Nodes();
  Nodes laggards = *job->unheard;
  laggards.insert(behind->begin(), behind->end());
  if (laggards.empty()) return release(job);
  if (job->deadline.left() > longest_wait_for_agents) job->deadline = Deadline(longest_wait_for_agents);
  job->needed = hosts_.cursor_for(job->nodes);
  job->lagging = laggards.size();
  for (const auto& node : laggards) laggards_.emplace(node, job);
}

void StartingJobs::review_all() {
  for (auto job = jobs_.begin(); job != jobs_.end();) review(job++);
}

void StartingJobs::note_names(const NodeName& node, const HostsCursor& cursor) {
  std::vector<Position> complete;
  for (auto [entry, end] = laggards_.equal_range(node); entry != end;) {
    const auto job = entry->second;
    job->unheard->erase(node);
    if (!fleet::has_reached(cursor, job->needed)) {
      ++entry;
      continue;
    }
    entry = laggards_.erase(entry);
    if (--job->lagging == 0) complete.push_back(job);
  }
  for (const auto job : complete) review(job);
}

void StartingJobs::forget_laggards(Position job) {
  if (std::exchange(job->lagging, 0) == 0) return;
  for (const auto& node : job->nodes) {
    for (auto [entry, end] = laggards_.equal_range(node); entry != end;)
      entry = entry->second == job ? laggards_.erase(entry) : std::next(entry);
  }
}

void StartingJobs::release(Position job) {
  forget_laggards(job);
  job->reply.send({});
  jobs_.erase(job);
}

void StartingJobs::release_if(const std::function<bool(const Job&)>& is_over) {
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    if (const auto job = next++; is_over(*job)) release(job);
  }
}

void StartingJobs::release_overdue() {
  release_if([](const Job& job) { return job.deadline.passed() || job.reply.abandoned(); });
}

void StartingJobs::release_abandoned(std::span<const slurm::Job> listed, Time asked) {
  std::map<slurm::JobId, const slurm::Job*> by_id;
  for (const auto& job : listed) by_id.emplace(job.id, &job);
  release_if([&](const Job& job) {
    const auto* found = fleet::find_in(by_id, slurm::JobId(job.start.job));
    return job.since < asked && fleet::is_abandoned(job.start, found != nullptr ? *found : nullptr);
  });
}

}  // namespace neap::controller
