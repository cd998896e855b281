#include "controller/roster.h"

#include "base/digest.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "protocol/store_documents.h"

namespace neap::controller {
namespace {

using fleet::Binding;
using fleet::find_in;

// A live agent writes new names within milliseconds. A dead one must not hold jobs back for ever.
constexpr Duration longest_wait_for_names = 20s;

}  // namespace

Roster::Roster(Spec spec, Secrets secrets, LedgerFiles files)
    : spec_(std::move(spec)),
      secrets_(std::move(secrets)),
      groups_(groups_of(spec_)),
      files_(std::move(files)),
      hosts_(random_hex(12)) {
  for (const auto& group : groups_) {
    for (const auto& node : group.static_nodes) group_of_[node] = &group;
    for (const auto& node : group.dynamic_nodes) group_of_[node] = &group;
  }
  for (const auto& [node, binding] : files_.ledger().bindings) {
    node_of_[binding.instance] = node;
    if (!binding.released) hosts_.set(node, binding.address);
  }
}

Result<const Binding*> Roster::binding_of(const InstanceId& instance) const {
  const NodeName* node = find_in(node_of_, instance);
  if (node == nullptr || !group_of_.contains(*node)) {
    return fail("not_a_node", fmt::format("{} is not a node of this cluster", instance), "terminate it");
  }
  return &files_.ledger().bindings.at(*node);
}

Result<Admission> Roster::enrol(const Enrolment& enrolment, const net::Peer& peer) {
  const net::PublicKey key(enrolment.public_key);
  const net::Fingerprint fingerprint = NEAP_TRY(net::fingerprint_of(key));
  const std::scoped_lock lock(mutex_);
  const Binding* known = binding_of(enrolment.instance).value_or(nullptr);
  NEAP_TRY(fleet::admit({.address = peer.address, .port = peer.port, .key = fingerprint.text()}, known));
  Binding binding = *known;
  binding.key = fingerprint.text();
  NEAP_TRY(files_.save(binding));
  const auto certificate = NEAP_TRY(net::issue_certificate(secrets_.authority, key, enrolment.instance.text()));
  return Admission{.node = binding.node, .certificate = certificate.text()};
}

void Roster::note(const InstanceId& instance, const AgentState& state) {
  heartbeats_.insert_or_assign(instance, Deadline(4 * watch_period));
  AgentState& known = agents_[instance];
  if (state.sequence <= known.sequence) return;
  known = state;
  if (state.phase != Phase::booting) wake_locked();
}

Result<> Roster::report(const InstanceId& instance, const Report& report) {
  const std::scoped_lock lock(mutex_);
  std::string& log = logs_[NEAP_TRY(binding_of(instance))->node];
  log += report.log;
  keep_tail(log, boot_log_limit);
  note(instance, report.state);
  return {};
}

Result<> Roster::watch(const InstanceId& instance, const Watch& watch, const net::Reply& reply) {
  const std::scoped_lock lock(mutex_);
  const Binding* binding = NEAP_TRY(binding_of(instance));
  note(instance, watch.state);
  cursors_[instance] = watch.hosts;
  release_ready_jobs();
  Update update{.hosts = hosts_.since(watch.hosts)};
  // A node keeps the configuration that it booted with; one that is outdated is replaced.
  if (watch.config_digest.empty()) {
    const NodeConfig config = config_of(spec_, *group_of_.at(binding->node));
    update.assignment = {.config = config,
                         .digest = digest_of(config),
                         .munge_key = secrets_.munge_key,
                         .node_patterns = node_patterns(spec_)};
  }
  if (update.assignment || watch.hosts != hosts_.cursor()) {
    reply.send({.body = encode(update)});
  } else {
    watchers_.insert_or_assign(instance, Watcher{.reply = reply, .deadline = Deadline(watch_period)});
  }
  return {};
}

void Roster::answer_watchers() {
  std::erase_if(watchers_, [&](const auto& item) {
    const auto& [instance, watcher] = item;
    const HostsCursor& cursor = cursors_.at(instance);
    if (cursor == hosts_.cursor() && !watcher.deadline.passed()) return false;
    watcher.reply.send({.body = encode(Update{.hosts = hosts_.since(cursor)})});
    return true;
  });
}

Result<> Roster::await_nodes(const JobStart& start, const net::Reply& reply) {
  WaitingJob job{.start = start, .reply = reply, .since = now(), .deadline = Deadline(spec_.scheduling.boot_timeout)};
  for (auto& name : NEAP_TRY(expand_hostlist(start.nodes))) {
    if (NodeName node(std::move(name)); group_of_.contains(node)) job.nodes.push_back(std::move(node));
  }
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  release_ready_jobs();
  return {};
}

void Roster::release_ready_jobs() {
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    const auto readiness = fleet::readiness_of(job->nodes, files_.ledger(), hosts_, cursors_);
    if (readiness == fleet::Readiness::names_spreading && job->deadline.left() > longest_wait_for_names) {
      job->deadline = Deadline(longest_wait_for_names);
    }
    if (readiness == fleet::Readiness::ready || job->deadline.passed() || job->reply.abandoned()) {
      job->reply.send({});
      job = jobs_.erase(job);
    } else {
      ++job;
    }
  }
}

bool Roster::has_job_waiting_since(Time time) const {
  const std::scoped_lock lock(mutex_);
  return !jobs_.empty() && jobs_.front().since <= time;
}

void Roster::release_abandoned_jobs(std::span<const slurm::Job> jobs, Time asked) {
  const std::scoped_lock lock(mutex_);
  jobs_.remove_if([&](const WaitingJob& job) {
    const bool abandoned = job.since < asked && fleet::is_abandoned(job.start, jobs);
    if (abandoned) job.reply.send({});
    return abandoned;
  });
}

void Roster::expire() {
  const std::scoped_lock lock(mutex_);
  answer_watchers();
  release_ready_jobs();
}

void Roster::wake_locked() {
  woken_ = true;
  awake_.notify_one();
}

void Roster::wake() {
  const std::scoped_lock lock(mutex_);
  wake_locked();
}

void Roster::sleep_unless_woken(Duration duration) {
  std::unique_lock lock(mutex_);
  awake_.wait_for(lock, duration, [&] { return woken_; });
  woken_ = false;
}

fleet::World Roster::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return {.now = now(), .ledger = files_.ledger(), .agents = agents_};
}

bool Roster::has_heard_lately(const InstanceId& instance) const {
  const std::scoped_lock lock(mutex_);
  const Deadline* heartbeat = find_in(heartbeats_, instance);
  return heartbeat != nullptr && !heartbeat->passed();
}

void Roster::drop_instance(const InstanceId& instance) {
  node_of_.erase(instance);
  agents_.erase(instance);
  heartbeats_.erase(instance);
  cursors_.erase(instance);
  watchers_.erase(instance);
}

Result<> Roster::save_binding(Binding binding) {
  const Binding* before = find_in(files_.ledger().bindings, binding.node);
  const InstanceId replaced =
      before != nullptr && before->instance != binding.instance ? before->instance : InstanceId();
  // It may have enrolled since the plan was made.
  if (before != nullptr && replaced.empty()) binding.key = before->key;
  NEAP_TRY(files_.save(binding));
  drop_instance(replaced);
  node_of_[binding.instance] = binding.node;
  hosts_.set(binding.node, binding.released ? Address() : binding.address);
  return {};
}

Result<> Roster::record(const fleet::Plan& plan) {
  const std::scoped_lock lock(mutex_);
  for (const auto& setback : plan.setbacks) NEAP_TRY(files_.save(setback));
  for (const auto& node : plan.forgiven) NEAP_TRY(files_.drop_setback(node));
  for (const auto& binding : plan.bindings) NEAP_TRY(save_binding(binding));
  for (const auto& node : plan.unbound) {
    const InstanceId instance = files_.ledger().bindings.at(node).instance;
    NEAP_TRY(files_.drop_binding(node));
    drop_instance(instance);
    hosts_.set(node, Address());
  }
  answer_watchers();
  release_ready_jobs();
  return {};
}

Result<> Roster::begin_launch(const fleet::PendingLaunch& launch) {
  const std::scoped_lock lock(mutex_);
  return files_.save(launch);
}

Result<> Roster::end_launch(const GroupName& group) {
  const std::scoped_lock lock(mutex_);
  return files_.drop_launch(group);
}

std::map<NodeName, std::string> Roster::take_logs() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(logs_, {});
}

}  // namespace neap::controller
