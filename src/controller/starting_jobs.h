#pragma once

#include <list>
#include <map>
#include <set>

#include "fleet/admission.h"
#include "net/server.h"

namespace neap::controller {

// The jobs whose prolog waits for their nodes. An agent's word costs the same however many there are.
class StartingJobs {
 public:
  // It keeps looking at all three. `cursors` holds how much of the table each instance's agent has written.
  StartingJobs(const fleet::Ledger& ledger, const fleet::HostsTable& hosts,
               const std::map<InstanceId, HostsCursor>& cursors)
      : ledger_(ledger), hosts_(hosts), cursors_(cursors) {}

  // `nodes` are those of the job's that are neap's.
  void add(JobStart start, std::vector<NodeName> nodes, net::Reply reply, Duration patience);
  // After bindings have changed.
  void review_all();
  // After the agent of `node` has written the table up to `cursor`.
  void note_names(const NodeName& node, const HostsCursor& cursor);
  // Whether all that some job still needs of `node` is its agent's word that it is there, and has the names.
  bool waits_for_word_from(const NodeName& node) const { return laggards_.contains(node); }

  void release_overdue();
  bool any_waits_since(Time time) const { return !jobs_.empty() && jobs_.front().since <= time; }
  // `listed` was read after `asked`.
  void release_abandoned(std::span<const slurm::Job> listed, Time asked);

 private:
  using Nodes = std::set<NodeName>;
  struct Job {
    JobStart start;
    std::vector<NodeName> nodes;
    net::Reply reply;
    Time since;
    Deadline deadline;
    HostsCursor needed;
    std::optional<Nodes> unheard;  // since all of them were in service
    std::size_t lagging = 0;       // its entries in `laggards_`
  };
  using Position = std::list<Job>::iterator;

  void review(Position job);
  void forget_laggards(Position job);
  void release(Position job);
  void release_if(const std::function<bool(const Job&)>& is_over);

  const fleet::Ledger& ledger_;
  const fleet::HostsTable& hosts_;
  const std::map<InstanceId, HostsCursor>& cursors_;
  std::list<Job> jobs_;  // oldest first
  std::multimap<NodeName, Position> laggards_;
};

}  // namespace neap::controller
