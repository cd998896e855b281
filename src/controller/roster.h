#pragma once

#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "controller/ledger_files.h"
#include "controller/secrets.h"
#include "controller/starting_jobs.h"
#include "controller/update_texts.h"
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
  // Unless it fails at once, `answer` is called by `attend`.
  using Answer = std::function<void(const Result<Admission>&)>;
  Result<> enrol(Enrolment enrolment, const net::Peer& peer, Answer answer);
  Result<> report(const InstanceId& instance, const Report& report);
  Result<> watch(const InstanceId& instance, const Watch& watch, const net::Reply& reply);
  Result<> await_nodes(const JobStart& start, const net::Reply& reply);
  void wake();
  std::size_t size() const;

  // For a thread of its own, again and again: admits all who have asked to enrol with one write to the disk, and
  // answers the requests whose time is up. So neither waits for a pass, and the server's thread never waits for the
  // disk.
  void attend(Duration longest_wait);

  // For the loop.
  void sleep_unless_woken(Duration duration);
  fleet::World snapshot();
  Result<> record(fleet::Records records);
  // Before the endpoints are opened, and whenever it changes.
  void serve(std::shared_ptr<const fleet::Agenda> agenda);
  void set_host_keys(const GroupName& pool, HostKeys keys);
  void set_holdings(const Holdings& holdings);
  std::map<NodeName, std::string> take_logs();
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
    Deadline quiet_until{0s};  // before that, addresses that no job of its own needs are no news
  };
  struct Application {
    Enrolment enrolment;
    fleet::Applicant applicant;
    Answer answer;
  };

  void admit(std::vector<Application> applications);

  // These need the lock.
  Result<Member*> member_of(const InstanceId& instance);
  const fleet::Binding* binding_of(const InstanceId& instance) const;
  void follow_ledger(const NodeName& node, const InstanceId& before);
  void note(Member& member, const AgentState& state);
  Assignment assignment_for(const fleet::Goal& goal) const;
  Orders orders_for(const Member& member) const;
  bool is_due(const InstanceId& instance, const Member& member) const;
  void answer_if_news(const InstanceId& instance, Member& member);
  void answer_watchers();
  void answer_those_due();
  void wake_locked();

  const Secrets secrets_;

  std::mutex writing_;  // of the ledger; taken first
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
  StartingJobs jobs_{files_.ledger(), hosts_, cursors_};
  UpdateTexts texts_;
  Deadline next_round_{0s};
  std::condition_variable applied_;
  std::vector<Application> applications_;
  std::map<NodeName, std::string> logs_;
};

}  // namespace neap::controller
