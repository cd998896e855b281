#pragma once

// The real planner, with a cloud whose launches never fail. A pass shows it only the nodes that have changed, so that
// its time does not grow with the cluster: the others are at rest, or wait for what the calendar holds.

#include "fleet/plan.h"
#include "replay/slurmctld.h"

namespace neap::replay {

class Controller {
 public:
  Controller(const Scenario& scenario, const Estate& estate, Slurmctld& slurmctld, Calendar& calendar, Meter& meter);

  // Any of its own.
  void keep(const Appointment& appointment);
  // Makes passes until the planner has nothing to do at this moment.
  void plan(Time now);

 private:
  struct Machine {
    std::optional<fleet::Binding> binding;
    provider::InstanceState state = provider::InstanceState::terminated;
    Time looked_at_again;  // when it will have idled, in a queue with spares
  };

  std::optional<Time> end_of_idling(int node) const;
  bool is_overdue(int node, Time now) const;
  void add_stock(std::vector<int>& nodes);
  void pass(std::span<const int> nodes);
  void observe(int node);
  std::vector<slurm::Job> jobs_that_wait_for(std::span<const int> nodes) const;
  void launch(const fleet::Launch& launch, std::span<const fleet::Assessed> nodes);
  void act(const fleet::Plan& plan);
  void keep_binding(const fleet::Binding& binding);

  const Scenario& scenario_;
  const Estate& estate_;
  Slurmctld& slurmctld_;
  Calendar& calendar_;
  Meter& meter_;
  fleet::Agenda agenda_;
  fleet::World world_;
  std::vector<fleet::Goal*> goals_;  // by pool
  std::vector<Machine> machines_;    // by node
  std::vector<int> changed_;
  std::set<int> overdue_;  // kept as spares beyond their idle time
  std::int64_t instances_ = 0;
};

}  // namespace neap::replay
