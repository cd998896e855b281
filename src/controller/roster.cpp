#include "controller/roster.h"

#include "base/digest.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "protocol/store_documents.h"

namespace neap::controller {
namespace {

using fleet::Binding;
using fleet::find_in;

// Each agent is held this long for each agent there is, so that changes of address cost the controller at most a
// hundred answers a second besides the heartbeats, however large the cluster and however often it changes.
constexpr Duration quiet_per_member = 10ms;

bool only_confirms_an_update(AgentState before, const AgentState& after) {
  before.sequence = after.sequence;
  before.config = after.config;
  before.layout = after.layout;
  return before == after;
}

}  // namespace

Roster::Roster(Secrets secrets, LedgerFiles files)
    : secrets_(std::move(secrets)), files_(std::move(files)), hosts_(random_hex(12)) {
  for (const auto& [node, binding] : files_.ledger().bindings) follow_ledger(node, {});
}

Result<Roster::Member*> Roster::member_of(const InstanceId& instance) {
  if (const auto member = members_.find(instance); member != members_.end()) return &member->second;
  return fail("not_a_node", fmt::format("{} is not a node of this cluster", instance), "terminate it");
}

const Binding* Roster::binding_of(const InstanceId& instance) const {
  const Member* member = find_in(members_, instance);
  return member != nullptr ? find_in(files_.ledger().bindings, member->node) : nullptr;
}

Result<> Roster::enrol(Enrolment enrolment, const net::Peer& peer, Answer answer) {
  const std::scoped_lock lock(mutex_);
  const Binding* known = binding_of(enrolment.instance);
  // Reading its key is slow, so all else is checked first.
  const fleet::Applicant applicant{
      .address = peer.address, .port = peer.port, .key = known != nullptr ? known->key : ""};
  NEAP_TRY(fleet::admit(applicant, known));
  applications_.push_back({std::move(enrolment), applicant, std::move(answer)});
  applied_.notify_one();
  return {};
}

void Roster::admit(std::vector<Application> applications) {
  const auto drop_unless = [&](const std::function<Result<>(Application&)>& passes) {
    std::vector<Application> passed;
    for (auto& each : applications) {
      if (const auto verdict = passes(each)) {
        passed.push_back(std::move(each));
      } else {
        each.answer(Failure(verdict.error()));
      }
    }
    applications = std::move(passed);
  };
  drop_unless([](Application& each) -> Result<> {
    each.applicant.key = NEAP_TRY(net::fingerprint_of(net::PublicKey(each.enrolment.public_key))).text();
    return {};
  });
  std::map<InstanceId, Binding> admitted;
  std::unique_lock writing(writing_);
  drop_unless([&](const Application& each) -> Result<> {
    const std::scoped_lock lock(mutex_);
    const InstanceId& instance = each.enrolment.instance;
    const Binding* known = admitted.contains(instance) ? &admitted.at(instance) : binding_of(instance);
    NEAP_TRY(fleet::admit(each.applicant, known));
    admitted.try_emplace(instance, *known).first->second.key = each.applicant.key;
    return {};
  });
  fleet::Records records;
  for (const auto& [instance, binding] : admitted) records.bindings.push_back(binding);
  auto written = files_.stage(records);
  if (written) {
    const std::scoped_lock lock(mutex_);
    written = files_.commit(records);
  }
  writing.unlock();
  const auto admission_of = [&](const Enrolment& enrolment) -> Result<Admission> {
    NEAP_TRY(written);
    const auto certificate = NEAP_TRY(
        net::issue_certificate(secrets_.authority, net::PublicKey(enrolment.public_key), enrolment.instance.text()));
    return Admission{.node = admitted.at(enrolment.instance).node, .certificate = certificate.text()};
  };
  for (const auto& each : applications) each.answer(admission_of(each.enrolment));
}

void Roster::attend(Duration longest_wait) {
  std::unique_lock lock(mutex_);
  applied_.wait_for(lock, longest_wait, [&] { return !applications_.empty(); });
  if (next_round_.passed()) {
    next_round_ = Deadline(longest_wait);
    jobs_.release_overdue();
    answer_those_due();
  }
  auto applications = std::exchange(applications_, {});
  lock.unlock();
  if (!applications.empty()) admit(std::move(applications));
}

void Roster::note(Member& member, const AgentState& state) {
  member.heard = std::chrono::steady_clock::now();
  if (member.state && state.sequence <= member.state->sequence) return;
  // The keeper looks ten times a second until all have confirmed. A pass for each would only take their processor.
  const bool can_wait = member.node != head_node && member.state && only_confirms_an_update(*member.state, state);
  member.state = state;
  if (state.phase != Phase::booting && !can_wait) wake_locked();
}

Result<> Roster::report(const InstanceId& instance, const Report& report) {
  const std::scoped_lock lock(mutex_);
  Member& member = *NEAP_TRY(member_of(instance));
  keep_tail(logs_[member.node] += report.log, boot_log_limit);
  note(member, report.state);
  return {};
}

Result<> Roster::watch(const InstanceId& instance, const Watch& watch, const net::Reply& reply) {
  const std::scoped_lock lock(mutex_);
  Member& member = *NEAP_TRY(member_of(instance));
  note(member, watch.state);
  cursors_[instance] = watch.hosts;
  jobs_.note_names(member.node, watch.hosts);
  member.config = watch.config_digest;
  member.orders = watch.orders;
  member.watcher = reply;
  member.answer_by = Deadline(watch_period);
  member.quiet_until = Deadline(quiet_per_member * std::ssize(members_));
  answer_if_news(instance, member);
  return {};
}

Assignment Roster::assignment_for(const fleet::Goal& goal) const {
  const bool is_canary = goal.purpose == fleet::Purpose::canary;
  Assignment assignment{.config = goal.node_config,
                        .digest = goal.config,
                        .munge_key = holdings_.munge_key.empty() ? secrets_.munge_key : holdings_.munge_key,
                        .node_patterns = agenda_->node_patterns,
                        .machine = goal.machine,
                        .layout = agenda_->layout,
                        .revision = agenda_->revision,
                        .site_settings = agenda_->site_settings,
                        .is_canary = is_canary};
  assignment.config.scheduling = agenda_->scheduling;
  assignment.node_patterns.insert(assignment.node_patterns.end(), former_patterns_.begin(), former_patterns_.end());
  if (const HostKeys* keys = find_in(host_keys_, goal.group.name)) assignment.host_keys = *keys;
  for (const auto& [name, password] : holdings_.passwords) {
    const auto& directory = goal.node_config.logins.directory;
    if (goal.group.role == Role::head || (directory && directory->password_secret == name))
      assignment.passwords[name] = password;
  }
  const Member& head = members_.at(files_.ledger().bindings.at(head_node).instance);
  if (head.state && goal.group.role != Role::head && !(is_canary && agenda_->replaces_head))
    assignment.head_slurm = head.state->slurm;
  return assignment;
}

Orders Roster::orders_for(const Member& member) const {
  const Time leaves = files_.ledger().bindings.at(member.node).leaves;
  // Its group may have moved on to another architecture.
  const Architecture architecture = member.state ? member.state->architecture : own_architecture;
  Orders orders{.program = agenda_->program_for(architecture),
                .leaves = leaves,
                .trial = member.node == head_node ? agenda_->trial : std::nullopt};
  orders.stamp = fmt::format("{} {} {}", orders.program.substr(0, 12), leaves.time_since_epoch().count(),
                             orders.trial ? orders.trial->id : "");
  return orders;
}

// Even if it has neither an assignment nor orders coming.
bool Roster::is_due(const InstanceId& instance, const Member& member) const {
  if (member.answer_by.passed() || jobs_.waits_for_word_from(member.node)) return true;
  const HostsCursor& cursor = cursors_.at(instance);
  if (cursor == hosts_.cursor()) return false;
  // Slurm and people reach any node from the head and the login nodes.
  return member.quiet_until.passed() || cursor.epoch != hosts_.cursor().epoch || member.node == head_node ||
         files_.ledger().bindings.at(member.node).role != Role::compute;
}

void Roster::answer_if_news(const InstanceId& instance, Member& member) {
  if (!member.watcher) return;
  Update update;
  const bool takes_updates = !member.orders.empty();
  if (const auto* goal = find_in(goal_of_, member.node)) {
    const bool follows = takes_updates && (*goal)->purpose == fleet::Purpose::serving;
    if (member.config.empty() || (follows && member.config != (*goal)->config))
      update.assignment = assignment_for(**goal);
  }
  if (Orders orders = orders_for(member); takes_updates && orders.stamp != member.orders)
    update.orders = std::move(orders);
  if (!update.assignment && !update.orders && !is_due(instance, member)) return;
  std::exchange(member.watcher, std::nullopt)->send(texts_.encode_for(update, hosts_, cursors_.at(instance)));
}

void Roster::answer_watchers() {
  for (auto& [instance, member] : members_) answer_if_news(instance, member);
}

void Roster::answer_those_due() {
  for (auto& [instance, member] : members_) {
    if (member.watcher && is_due(instance, member)) answer_if_news(instance, member);
  }
}

Result<> Roster::await_nodes(const JobStart& start, const net::Reply& reply) {
  auto names = NEAP_TRY(expand_hostlist(start.nodes));
  const std::scoped_lock lock(mutex_);
  std::vector<NodeName> nodes;
  for (auto& name : names) {
    if (NodeName node(std::move(name)); goal_of_.contains(node)) nodes.push_back(std::move(node));
  }
  jobs_.add(start, nodes, reply, agenda_->scheduling.boot_timeout);
  for (const auto& node : nodes) {
    if (!jobs_.waits_for_word_from(node)) continue;
    const InstanceId& instance = files_.ledger().bindings.at(node).instance;
    answer_if_news(instance, members_.at(instance));
  }
  return {};
}

bool Roster::has_job_waiting_since(Time time) const {
  const std::scoped_lock lock(mutex_);
  return jobs_.any_waits_since(time);
}

void Roster::release_abandoned_jobs(std::span<const slurm::Job> jobs, Time asked) {
  const std::scoped_lock lock(mutex_);
  jobs_.release_abandoned(jobs, asked);
}

void Roster::wake_locked() {
  woken_ = true;
  awake_.notify_one();
}

std::size_t Roster::size() const {
  const std::scoped_lock lock(mutex_);
  return members_.size();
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

fleet::World Roster::snapshot() {
  const std::scoped_lock lock(mutex_);
  fleet::World world{.now = now(), .ledger = files_.ledger()};
  const auto moment = std::chrono::steady_clock::now();
  // While the controller itself stood still, nobody could have been heard.
  const auto gap = moment - std::exchange(looked_, moment);
  for (auto& [instance, member] : members_) {
    if (gap > 2 * watch_period) member.heard = std::min(moment, member.heard + gap);
    world.silences.emplace_hint(world.silences.end(), instance,
                                std::chrono::duration_cast<Duration>(moment - member.heard));
    if (member.state) world.agents.emplace_hint(world.agents.end(), instance, *member.state);
  }
  return world;
}

// `before` is the instance that the node had, which may live on under another name.
void Roster::follow_ledger(const NodeName& node, const InstanceId& before) {
  const Binding* binding = find_in(files_.ledger().bindings, node);
  const Member* earlier = find_in(members_, before);
  if (earlier != nullptr && earlier->node == node && (binding == nullptr || binding->instance != before)) {
    members_.erase(before);
    cursors_.erase(before);
  }
  if (binding != nullptr) members_[binding->instance].node = node;
  hosts_.set(node, binding == nullptr || binding->released ? Address() : binding->address);
}

Result<> Roster::record(fleet::Records records) {
  const std::scoped_lock writing(writing_);
  std::unique_lock lock(mutex_);
  std::vector<std::pair<NodeName, InstanceId>> touched;
  const auto touch = [&](const NodeName& node) {
    const Binding* before = find_in(files_.ledger().bindings, node);
    touched.emplace_back(node, before != nullptr ? before->instance : InstanceId());
  };
  for (auto& binding : records.bindings) {
    touch(binding.node);
    // It may have enrolled since the plan was made.
    if (const Member* member = find_in(members_, binding.instance))
      binding.key = files_.ledger().bindings.at(member->node).key;
  }
  for (const auto& node : records.unbound) touch(node);
  lock.unlock();
  NEAP_TRY(files_.stage(records));
  lock.lock();
  const auto written = files_.commit(records);
  if (touched.empty()) return written;
  for (const auto& [node, before] : touched) follow_ledger(node, before);
  jobs_.review_all();
  if (agenda_ != nullptr) answer_watchers();
  return written;
}

void Roster::serve(std::shared_ptr<const fleet::Agenda> agenda) {
  std::unordered_map<NodeName, const fleet::Goal*> goal_of;
  for (const auto& goal : agenda->goals) {
    for (const auto& node : goal.group.static_nodes) goal_of[node] = &goal;
    for (const auto& node : goal.group.dynamic_nodes) goal_of[node] = &goal;
  }
  const std::scoped_lock lock(mutex_);
  former_patterns_.clear();
  for (const auto& [node, binding] : files_.ledger().bindings) {
    if (!goal_of.contains(node)) former_patterns_.insert(node.text().substr(0, node.text().rfind('-') + 1) + "*");
  }
  agenda_ = std::move(agenda);
  goal_of_ = std::move(goal_of);
  answer_watchers();
}

void Roster::set_host_keys(const GroupName& pool, HostKeys keys) {
  const std::scoped_lock lock(mutex_);
  host_keys_[pool] = std::move(keys);
}

void Roster::set_holdings(const Holdings& holdings) {
  const std::scoped_lock lock(mutex_);
  holdings_ = holdings;
}

std::map<NodeName, std::string> Roster::take_logs() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(logs_, {});
}

}  // namespace neap::controller
