#pragma once

// Slurm's controller with neap's settings: it starts jobs, and asks for nodes and gives them back by power saving.

#include "replay/calendar.h"
#include "replay/run.h"
#include "replay/scheduler.h"
#include "slurm/commands.h"

namespace neap::replay {

class Slurmctld {
 public:
  Slurmctld(const Estate& estate, std::span<const Task> tasks, Calendar& calendar, Meter& meter);
  Slurmctld(const Slurmctld&) = delete;
  Slurmctld& operator=(const Slurmctld&) = delete;

  void advance(Time now);
  // When the monthly cap will next make a difference; Time::max() if never.
  Time next_cap_change() const;
  void submit(int task);
  // Any of its own.
  void keep(const Appointment& appointment);
  void register_node(int node);
  void change(int node, slurm::Transition transition);

  const SlurmNodes& nodes() const { return nodes_; }
  slurm::NodeReport report_on(int node) const;
  // Moves into `nodes` those that have changed in a way that the planner must hear of.
  void take_changed(std::vector<int>& nodes);

  std::vector<Turn> take_turns() { return std::move(turns_); }

 private:
  void appoint(Happening what, Time at, int subject = 0) { calendar_.push({at, what, subject}); }
  // At once with neap's fast start, else when one of Slurm's timers next fires.
  Time when(Time due, Duration period) const;
  void call_scheduler();
  void call_backfill();
  void prepare_job(int task);
  void start_job(int task);
  void end_job(int task);
  void start_within_caps(int node);
  void use_room();
  void set_power(int node, Power power);
  void start_idling(int node);
  std::optional<Time> end_of_idling(int node) const;

  const Estate& estate_;
  std::span<const Task> tasks_;
  Calendar& calendar_;
  Meter& meter_;
  Purse purse_;
  SlurmNodes nodes_;
  Scheduler scheduler_;
  Time now_;
  std::vector<Turn> turns_;
  std::vector<int> missing_nodes_;  // by task, those that have yet to register
  std::vector<int> changed_;
  std::set<int> refused_;  // nodes that the planner would start, but for the caps
  int unfinished_jobs_ = 0;
  Time last_due_;  // the latest submission or end of a job that is known so far
  bool is_scheduler_called_ = false;
  bool is_backfill_called_ = false;
};

}  // namespace neap::replay
