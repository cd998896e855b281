#pragma once

// A plan in the making, with the steps that its remedies share.

#include "fleet/plan.h"

namespace neap::fleet {

class Draft {
 public:
  explicit Draft(const World& seen);

  std::span<const slurm::Job* const> jobs_on(const Node& node) const;

  void tell(const Node& node, News news);
  void change(const Node& node, slurm::Transition transition, std::string reason = {}, News news = {});
  // DOWN requeues the node's jobs and shows the cause in sinfo. An operator's reason stays.
  void mark_down(const Node& node, const Error& cause);
  // Its jobs will not have to wait out Slurm's delay if they are requeued.
  void spare_jobs(const Node& node);
  void release(Binding binding);
  void record_failure(const Node& node, const Error& cause);

  Plan finish() &&;

  const World& world;
  Plan plan;

 private:
  std::map<NodeName, std::vector<const slurm::Job*>> jobs_;
  std::set<slurm::JobId> spared_;
  std::map<GroupName, Outage> outages_;
};

}  // namespace neap::fleet
