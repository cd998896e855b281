#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "controller/ledger_files.h"
#include "controller/secrets.h"
#include "fleet/admission.h"
#include "fleet/plan.h"
#include "net/server.h"

namespace neap::controller {

// What the controller's loop shares with its endpoints: the ledger, the agents' words, and the requests that wait for
// news. Any thread may call it.
class Roster {
 public:
  Roster(Spec spec, Secrets secrets, LedgerFiles files);

  // For the endpoints.
  Result<Admission> enrol(const Enrolment& enrolment, const net::Peer& peer);
  Result<> report(const InstanceId& instance, const Report& report);
  Result<> watch(const InstanceId& instance, const Watch& watch, const net::Reply& reply);
  Result<> await_nodes(const JobStart& start, const net::Reply& reply);
  void wake();

  // For the loop.
  void sleep_unless_woken(Duration duration);
  fleet::World snapshot() const;
  bool has_heard_lately(const InstanceId& instance) const;
  // The part of a plan that is records.
  Result<> record(const fleet::Plan& plan);
  Result<> begin_launch(const fleet::PendingLaunch& launch);
  Result<> end_launch(const GroupName& group);
  std::map<NodeName, std::string> take_logs();
  // Answers the requests whose time is up.
  void expire();
  bool has_job_waiting_since(Time time) const;
  // `jobs` was read after `asked`.
  void release_abandoned_jobs(std::span<const slurm::Job> jobs, Time asked);

 private:
  struct Watcher {
    net::Reply reply;
    Deadline deadline;
  };
  struct WaitingJob {
    JobStart start;
    std::vector<NodeName> nodes;  // only neap's
    net::Reply reply;
    Time since;
    Deadline deadline;
  };

  // These need the lock.
  Result<const fleet::Binding*> binding_of(const InstanceId& instance) const;
  Result<> save_binding(fleet::Binding binding);
  void drop_instance(const InstanceId& instance);
  void note(const InstanceId& instance, const AgentState& state);
  void answer_watchers();
  void release_ready_jobs();
  void wake_locked();

  const Spec spec_;
  const Secrets secrets_;
  const std::vector<Group> groups_;
  std::map<NodeName, const Group*> group_of_;

  mutable std::mutex mutex_;
  std::condition_variable awake_;
  bool woken_ = false;
  LedgerFiles files_;
  fleet::HostsTable hosts_;
  std::map<InstanceId, NodeName> node_of_;
  std::map<InstanceId, AgentState> agents_;
  std::map<InstanceId, Deadline> heartbeats_;
  std::map<InstanceId, HostsCursor> cursors_;
  std::map<InstanceId, Watcher> watchers_;
  std::list<WaitingJob> jobs_;
  std::map<NodeName, std::string> logs_;
};

}  // namespace neap::controller
