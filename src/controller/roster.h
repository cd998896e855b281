#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <unordered_map>

#include "controller/ledger_files.h"
#include "controller/secrets.h"
#include "controller/vault.h"
#include "fleet/admission.h"
#include "fleet/agenda.h"
#include "fleet/world.h"
#include "net/server.h"

namespace neap::controller {

// What the controller's loop shares with its endpoints: the ledger, the agents' words, and the requests that wait for
// news. Any thread may call it.
class Roster {
 public:
  Roster(Secrets secrets, LedgerFiles files);

  // For the endpoints.
  Result<Admission> enrol(const Enrolment& enrolment, const net::Peer& peer);
  Result<> report(const InstanceId& instance, const Report& report);
  Result<> watch(const InstanceId& instance, const Watch& watch, const net::Reply& reply);
  Result<> await_nodes(const JobStart& start, const net::Reply& reply);
  void wake();

  // For the loop.
  void sleep_unless_woken(Duration duration);
  fleet::World snapshot();
  Result<> record(fleet::Records records);
  // Before the endpoints are opened, and whenever it changes.
  void serve(std::shared_ptr<const fleet::Agenda> agenda);
  void set_host_keys(const GroupName& pool, HostKeys keys);
  void set_holdings(const Holdings& holdings);
  std::map<NodeName, std::string> take_logs();
  // Answers the requests whose time is up.
  void expire();
  bool has_job_waiting_since(Time time) const;
  // `jobs` was read after `asked`.
  void release_abandoned_jobs(std::span<const slurm::Job> jobs, Time asked);

 private:
  // What is known of one instance.
  struct Member {
    NodeName node;
    std::chrono::steady_clock::time_point heard = std::chrono::steady_clock::now();
    std::optional<AgentState> state;
    std::string config;  // the digest of the last Assignment that its agent has received
    std::string orders;  // none from an agent that is too old to take any
    std::optional<net::Reply> watcher;
    Deadline answer_by{0s};
  };
  struct WaitingJob {
    JobStart start;
    std::vector<NodeName> nodes;  // only neap's
    net::Reply reply;
    Time since;
    Deadline deadline;
  };

  // These need the lock.
  Result<Member*> member_of(const InstanceId& instance);
  void follow_ledger(const NodeName& node, const InstanceId& before);
  void note(Member& member, const AgentState& state);
  Assignment assignment_for(const fleet::Goal& goal) const;
  Orders orders_for(const Member& member) const;
  void answer_if_news(const InstanceId& instance, Member& member);
  void answer_watchers();
  void release_ready_jobs();
  void wake_locked();

  const Secrets secrets_;

  mutable std::mutex mutex_;
  std::condition_variable awake_;
  bool woken_ = false;
  std::chrono::steady_clock::time_point looked_ = std::chrono::steady_clock::now();
  LedgerFiles files_;
  fleet::HostsTable hosts_;
  std::shared_ptr<const fleet::Agenda> agenda_;
  std::unordered_map<NodeName, const fleet::Goal*> goal_of_;
  std::set<std::string> former_patterns_;  // of departing nodes, which users and operators still reach
  std::map<GroupName, HostKeys> host_keys_;
  Holdings holdings_;
  std::map<InstanceId, Member> members_;
  std::map<InstanceId, HostsCursor> cursors_;
  std::list<WaitingJob> jobs_;
  std::map<NodeName, std::string> logs_;
};

}  // namespace neap::controller
