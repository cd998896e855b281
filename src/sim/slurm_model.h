#pragma once

// Slurm's power saving and scheduling, as 22.05 has them with neap's settings. Each job has its nodes to itself, and
// jobs start in order where they fit.

#include <functional>
#include <map>

#include "slurm/commands.h"
#include "spec/nodes.h"

namespace neap::sim {

struct ModelNode {
  std::string partition;
  Shape shape;
  bool is_static = false;
  bool never_idles_out = false;
  bool down = false;
  bool drain = false;
  bool powered_down = true;
  bool power_up = false;
  bool powering_up = false;
  bool power_down = false;
  bool powering_down = false;
  bool not_responding = false;
  bool shunned = false;   // the scheduler passes it over, although its state does not say so
  bool is_asked = false;  // to end a job, so its silence shows before the next ping
  std::string reason;
  int job = 0;
  int completing = 0;  // the job that it is cleaning up
  Time requested;      // its last start or stop
  Time last_busy;
  Time last_response;

  bool is_up() const { return !powered_down && !powering_up && !powering_down; }
  bool can_take_a_job() const;
  std::string state() const;
};

struct ModelJob {
  enum class State { pending, configuring, running, completing, requeueing };
  std::string partition;
  int node_count = 1;
  Duration length{};
  State state = State::pending;
  std::vector<NodeName> nodes;
  int restarts = 0;
  Time earliest;
  Time ends;
};

// How a node's slurmd does.
enum class Slurmd { dead, alive, cannot_clean_up };

class SlurmModel {
 public:
  // As a restart with this slurm.conf. Gives the jobs that it aborts. Unlike Slurm, it requeues none.
  std::vector<int> configure(const Scheduling& scheduling);
  void restart(Time now);
  void tick(Time now, const std::function<Slurmd(const NodeName&)>& slurmd_of);

  int submit(std::string partition, int node_count, Duration length);
  void register_node(const NodeName& name, Time booted, Time now);
  // False if Slurm refuses.
  bool change(const NodeName& name, slurm::Transition transition, std::string_view reason, Time now);
  void change(int id, slurm::JobChange change, Time now);
  void set_not_responding(const NodeName& name);
  void cancel(int job);

  slurm::NodeReports node_reports() const;
  std::vector<slurm::Job> job_reports(Time now) const;
  bool runs_a_job(const NodeName& name) const;

  std::map<NodeName, ModelNode> nodes;
  std::map<int, ModelJob> jobs;

 private:
  void end_job(int id, ModelJob::State next);
  void set_down(ModelNode& node);
  bool resume(ModelNode& node);
  void power_down(ModelNode& node, bool force);
  void save_power(ModelNode& node, Time now);
  void ping(ModelNode& node, Slurmd slurmd, Time now);
  void advance_jobs(Time now, const std::function<Slurmd(const NodeName&)>& slurmd_of);
  void schedule(Time now);

  std::optional<Duration> idle_time_;
  Duration resume_timeout_{};
  std::map<std::string, bool> partition_is_up_;
  int last_job_ = 0;
};

}  // namespace neap::sim
