#include "sim/cluster_model.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "slurm/redefinition.h"

namespace neap::sim {
namespace {

constexpr provider::Pace pace{.urgent = 500ms, .routine = 30s};
constexpr Duration slurm_save_period = 5s;

const fleet::Goal* goal_of(const fleet::Agenda& agenda, const NodeName& node) {
  const auto found = std::ranges::find_if(agenda.goals, [&](const fleet::Goal& goal) {
    return std::ranges::count(goal.group.static_nodes, node) + std::ranges::count(goal.group.dynamic_nodes, node) > 0;
  });
  return found == agenda.goals.end() ? nullptr : &*found;
}

}  // namespace

struct ClusterModel::Disk {
  Result<> save(const auto& /*record*/) const {
    cluster.between_actions();
    return cluster.now_ < cluster.disk_full_until && cluster.dice.one_in(2) ? fail("system", "the disk is full")
                                                                            : Result<>{};
  }
  Result<> drop(const auto& /*record*/) const {
    cluster.between_actions();
    return {};
  }
  ClusterModel& cluster;
};

ClusterModel::ClusterModel(std::uint64_t seed, PlantedBug bug, std::function<void(const std::string&)> trace)
    : dice(seed), bug_(bug), trace_(std::move(trace)) {}

void ClusterModel::create(const Spec& spec) {
  desired = {.spec = spec};
  ModelInstance& head = cloud.start(head_group, now_);
  head.node = head_node;
  ledger_.bindings[head_node] = {.node = head_node,
                                 .instance = head.listed.id,
                                 .since = now_,
                                 .address = head.listed.address,
                                 .machine = machine_digest(config_of(spec, groups_of(spec).front())),
                                 .group = head_group,
                                 .role = Role::head};
}

void ClusterModel::note(const std::string& what) const {
  if (trace_) trace_(fmt::format("{:5} {}", (now_.time_since_epoch() - std::chrono::years(50)) / 1s, what));
}

void ClusterModel::violate(std::string what) {
  note("VIOLATION: " + what);
  if (violation.empty()) violation = std::move(what);
}

ModelInstance* ClusterModel::instance_of(const NodeName& node) {
  for (auto& [id, instance] : cloud.instances) {
    if (instance.node == node && instance.is_running()) return &instance;
  }
  return nullptr;
}

void ClusterModel::between_actions() {
  if (mishaps.strikes(Mishap::slurmctld_crash, 80) && saved_slurm_ && now_ >= slurmctld_starts_) {
    note("slurmctld crashes");
    slurm = *saved_slurm_;
    slurmctld_starts_ = now_ + dice.seconds(1, 8);
    slurm.restart(slurmctld_starts_);
    seen_busy_.clear();
  }
  if (mishaps.strikes(Mishap::controller_crash, 25)) throw Crash{};
  if (!mishaps.kinds.empty() && dice.one_in(10)) tick_slurm();
}

fleet::World ClusterModel::recall() {
  fleet::World world{.now = now_, .ledger = ledger_};
  for (const auto& [node, binding] : ledger_.bindings) {
    const ModelInstance* instance = fleet::find_in(cloud.instances, binding.instance);
    // Of an instance that has ended, the listing will tell.
    if (instance == nullptr) continue;
    world.silences[binding.instance] = now_ - std::max(instance->heard, controller_starts_);
    if (instance->told) world.agents[binding.instance] = *instance->told;
  }
  if (now_ < disk_full_until) world.full_disk = Error{"disk_full", "the disk is full", "delete files"};
  return world;
}

Result<> ClusterModel::record(const fleet::Records& records) {
  for (const auto& binding : records.bindings) {
    const ModelInstance* instance = fleet::find_in(cloud.instances, binding.instance);
    const fleet::Binding* before = fleet::find_in(ledger_.bindings, binding.node);
    if (binding.released && instance != nullptr) check_harmless(binding.node, "released");
    if (before != nullptr && before->instance != binding.instance && cloud.instances.contains(before->instance))
      violate(fmt::format("{} was given a second instance", binding.node));
  }
  const Disk disk{*this};
  return fleet::apply(records, ledger_, disk);
}

Result<> ClusterModel::reach_slurm() {
  between_actions();
  return now_ < slurmctld_starts_ ? fail("slurm_unreachable", "slurmctld is not running") : Result<>{};
}

Result<slurm::NodeReports> ClusterModel::read_nodes() {
  NEAP_TRY(reach_slurm());
  seen_busy_.clear();
  for (const auto& [name, node] : slurm.nodes) {
    if (slurm.runs_a_job(name)) seen_busy_.insert(name);
  }
  slurm::NodeReports reports = slurm.node_reports();
  if (bug_ != PlantedBug::no_latch_cure) return reports;
  for (const auto& [name, report] : reports) {
    if (report.state.is_latched()) reports[name].state = slurm::NodeState("IDLE+CLOUD+POWERED_DOWN");
  }
  return reports;
}

Result<std::vector<slurm::Job>> ClusterModel::read_jobs() {
  NEAP_TRY(reach_slurm());
  return slurm.job_reports(now_);
}

// A job that starts between the controller's look and its action is a race that it cannot see, and is requeued.
void ClusterModel::check_harmless(const NodeName& node, std::string_view action) {
  const ModelInstance* instance = instance_of(node);
  const fleet::Binding* binding = fleet::find_in(ledger_.bindings, node);
  const bool is_asked_for = forgives_harm || agenda_->stopped || agenda_->update_strategy == UpdateStrategy::terminate;
  // A slurmctld that has crashed may remember a job of the node's last instance, which one that is booting never had.
  const bool works = instance != nullptr && instance->is_healthy() && instance->has_registered;
  if (works && binding != nullptr && !binding->released && seen_busy_.contains(node) && slurm.runs_a_job(node) &&
      !is_asked_for)
    violate(fmt::format("the healthy busy node {} was {}", node, action));
}

Result<> ClusterModel::change_nodes(std::span<const NodeName> nodes, slurm::Transition transition,
                                    std::string_view reason) {
  if (trace_) note(fmt::format("scontrol {} {} {}", name_of(transition), hostlist_of(nodes), reason));
  bool all_changed = true;
  for (const auto& node : nodes) {
    NEAP_TRY(reach_slurm());
    if (transition <= slurm::Transition::down || transition == slurm::Transition::power_down_force)
      check_harmless(node, "set down");
    all_changed &= slurm.change(node, transition, reason, now_);
  }
  return all_changed ? Result<>{} : fail("command_failed", "Invalid node state specified");
}

Result<> ClusterModel::change_jobs(std::span<const slurm::JobId> jobs, slurm::JobChange change) {
  NEAP_TRY(reach_slurm());
  for (const auto& job : jobs) slurm.change(static_cast<int>(*parse_integer(job.text())), change, now_);
  return {};
}

Result<std::vector<provider::Instance>> ClusterModel::list(std::span<const InstanceId> known) {
  between_actions();
  auto listed = cloud.list(known);
  if (listed || bug_ != PlantedBug::failed_listing_is_empty) return listed;
  std::vector<provider::Instance> none;
  for (const auto& id : known) none.push_back({.id = id, .state = provider::InstanceState::terminated});
  return none;
}

Result<provider::LaunchOutcome> ClusterModel::launch(const provider::LaunchRequest& request) {
  between_actions();
  provider::LaunchRequest sent = request;
  if (bug_ == PlantedBug::no_idempotency_token) sent.token = new_token();
  const int before = cloud.started;
  auto outcome = cloud.launch(sent, now_);
  launched_by_[request.token] += cloud.started - before;
  if (launched_by_[request.token] > request.count)
    violate(fmt::format("two instances were started for one node of {}", request.group));
  if (after_launch && cloud.started > before) after_launch();
  between_actions();
  return outcome;
}

Result<> ClusterModel::terminate(std::span<const InstanceId> ids) {
  between_actions();
  if (now_ < disk_full_until) violate("an instance was terminated while the disk was full");
  for (const auto& id : ids) {
    const ModelInstance* instance = fleet::find_in(cloud.instances, id);
    if (instance != nullptr && instance->is_running()) check_harmless(instance->node, "terminated");
  }
  return cloud.terminate(ids, now_);
}

void ClusterModel::tick_slurm() {
  if (now_ < slurmctld_starts_) return;
  slurm.tick(now_, [&](const NodeName& node) {
    const ModelInstance* instance = instance_of(node);
    if (instance == nullptr || instance->is_hung || !instance->runs_slurmd) return Slurmd::dead;
    if (!instance->cannot_clean_up) return Slurmd::alive;
    if (slurm.nodes.at(node).completing != 0 && stuck_.insert(instance->listed.id).second) {
      note(fmt::format("the clean-up on {} hangs", node));
      last_stuck_ = now_;
    }
    return Slurmd::cannot_clean_up;
  });
  if (!mishaps.kinds.contains(Mishap::slurmctld_crash) || now_ - slurm_saved_ < slurm_save_period) return;
  saved_slurm_ = slurm;
  slurm_saved_ = now_;
}

void ClusterModel::tick_head(ModelInstance& head, const fleet::Goal& goal) {
  head.agent.phase = Phase::ready;
  if (!taking_ && head.agent.layout != agenda_->layout) taking_ = {agenda_, now_};
  if (taking_ && !take_configuration(head)) return;
  if (head.agent.layout == agenda_->layout) head.agent.config = goal.config;
  if (agenda_->trial) head.agent.verdict = {.trial = agenda_->trial->id};
}

bool ClusterModel::take_configuration(ModelInstance& head) {
  const auto redefinition = slurm::redefinition_between(configured_, taking_->agenda->scheduling);
  const bool is_harmless =
      redefinition.empty() ||
      (now_ >= slurmctld_starts_ && slurm::is_harmless(redefinition, slurm.node_reports(), slurm.job_reports(now_)));
  if (!is_harmless && now_ - taking_->since < slurm::longest_wait_to_redefine) {
    note("the new configuration could abort a job, so it waits");
    return false;
  }
  note("slurmctld takes a new configuration");
  head.agent.layout = taking_->agenda->layout;
  configured_ = taking_->agenda->scheduling;
  taking_.reset();
  // Real Slurm requeues some of these, but only after its delay.
  for (const int job : slurm.configure(configured_)) violate(fmt::format("a change of slurm.conf aborted job {}", job));
  slurm.restart(now_);
  saved_slurm_.reset();  // a clean stop saves all
  return true;
}

void ClusterModel::tick_agent(ModelInstance& instance, const fleet::Binding& binding) {
  const fleet::Goal* goal = goal_of(*agenda_, binding.node);
  if (instance.node.empty()) {
    if (binding.address.empty() || binding.released || goal == nullptr ||
        instance.boot == ModelInstance::Boot::never_reports)
      return;
    if (instance_of(binding.node) != nullptr) violate(fmt::format("{} has two instances", binding.node));
    instance.enrolled = now_;
    instance.agent.step = "storage";
  }
  instance.node = binding.node;
  AgentState& agent = instance.agent;
  if (binding.node == head_node) tick_head(instance, *goal);
  if (agent.phase == Phase::booting && now_ - instance.enrolled >= instance.boot_time) {
    const bool fails = instance.boot == ModelInstance::Boot::fails;
    agent.phase = fails ? Phase::failed : Phase::ready;
    if (fails) agent.failure = Error{"boot_failed", "the script exited with status 1", "mend it"};
    instance.runs_slurmd =
        !fails && binding.role == Role::compute && binding.group == fleet::launched_as(binding.group);
  }
  if (goal != nullptr && agent.phase == Phase::ready && !dice.one_in(4) && binding.node != head_node)
    agent.config = goal->config;
  agent.vacant = binding.leaves != Time() && (agent.vacant || dice.one_in(10));
  instance.told = agent;
  instance.heard = now_;
}

void ClusterModel::run_controller() {
  try {
    if (!keeper_) keeper_ = std::make_unique<fleet::Keeper>(static_cast<Surroundings&>(*this), pace, BootData{}, "");
    const bool has_begun = agenda_ != nullptr;
    keeper_->set_prices(prices);
    if (!keeper_->heed(desired, "") && !has_begun) throw Crash{};
    fleet::Pass pass = keeper_->pass();
    status = std::move(pass.status);
    for (const auto& event : trace_ ? pass.events : std::vector<Event>{})
      note(fmt::format("{} {}: {}", event.code, event.nodes, event.message));
    int named = 0;
    for (const auto& finding : status.findings) named += finding.count > 0 ? finding.count : status.capacity.configured;
    if (status.applied && status.capacity.usable + named < status.capacity.configured)
      violate("a node is unusable with no stated cause");
  } catch (const Crash&) {
    crash_controller(dice.seconds(1, 5));
  }
}

void ClusterModel::crash_controller(Duration downtime) {
  note("the controller crashes");
  keeper_.reset();
  agenda_.reset();
  controller_starts_ = now_ + downtime;
  for (auto& [id, instance] : cloud.instances) instance.told.reset();
  if (bug_ == PlantedBug::spend_not_kept) ledger_.spend.reset();
}

void ClusterModel::step(Duration stride) {
  now_ += stride;
  cloud.tick(now_);
  for (const auto& [node, binding] : ledger_.bindings) {
    const auto found = cloud.instances.find(binding.instance);
    if (found != cloud.instances.end() && !found->second.node.empty()) found->second.node = node;  // it may be renamed
    if (agenda_ != nullptr && found != cloud.instances.end() && found->second.is_running() && !found->second.is_hung)
      tick_agent(found->second, binding);
  }
  for (auto& [id, instance] : cloud.instances) {
    if (!instance.runs_slurmd || instance.has_registered || !instance.is_running() || instance.is_hung ||
        now_ < slurmctld_starts_)
      continue;
    slurm.register_node(instance.node, instance.listed.launched, now_);
    instance.has_registered = true;
  }
  tick_slurm();
  if (now_ >= controller_starts_) run_controller();
}

bool ClusterModel::run_until(const std::function<bool()>& done, Duration patience) {
  for (const Time end = now_ + patience; violation.empty() && now_ < end; step()) {
    if (done()) return true;
  }
  return false;
}

}  // namespace neap::sim
