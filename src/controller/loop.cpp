#include "controller/loop.h"

#include <algorithm>

#include "base/digest.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "base/text.h"
#include "fleet/summary.h"

namespace neap::controller {
namespace {

using fleet::Condition;

Duration pause_after(const fleet::Plan& plan, std::span<const fleet::Assessed> nodes, const provider::Pace& pace) {
  if (!plan.terminations.empty()) return pace.urgent;
  // A new record may allow the next step at once.
  if (!plan.bindings.empty() || !plan.unbound.empty() || !plan.setbacks.empty() || !plan.launches.empty()) return 0ms;
  // Slurm tells nobody when a node has registered.
  const auto just_booted = [](const fleet::Assessed& assessed) { return assessed.condition == Condition::joining; };
  return std::ranges::any_of(nodes, just_booted) ? 40ms : 1s;
}

Result<> read_slurm(const slurm::Installation& slurm, fleet::World& world) {
  slurm::NodeStates states = NEAP_TRY(slurm::read_nodes(slurm));
  if (std::ranges::any_of(states, [](const auto& each) { return each.second.base() == slurm::Base::down; })) {
    for (auto& node : NEAP_TRY(slurm::read_nodes_with_reason(slurm, fleet::own_reason_prefix)))
      world.set_down_by_neap.insert(std::move(node));
  }
  world.slurm = std::move(states);
  return {};
}

void log_records(const fleet::Plan& plan) {
  for (const auto& setback : plan.setbacks) {
    if (setback.recovery == fleet::Recovery::holding) log("{} failed: {}", setback.node, setback.cause.cause);
  }
  for (const auto& binding : plan.bindings) {
    const char* stage = binding.released ? "released" : binding.joined ? "in service" : "booting";
    log("{} is {} on {} {}", binding.node, stage, binding.instance, binding.address);
  }
}

}  // namespace

Loop::Loop(const Spec& spec, Roster& roster, provider::HeadView& provider, slurm::Installation slurm, BootData boot)
    : roster_(roster),
      instances_(*provider.instances),
      pace_(provider.pace),
      publisher_(*provider.store, provider.pace.routine),
      access_(*provider.store, spec.user),
      slurm_(std::move(slurm)),
      boot_(std::move(boot)),
      goals_(fleet::goals_of(spec)),
      spec_digest_(digest_of(spec)) {}

Duration Loop::pass() {
  troubles_.clear();
  const fleet::World world = observe();
  const auto nodes = fleet::assess(world, goals_);
  const fleet::Plan plan = fleet::plan(world, nodes);
  act(plan);
  for (const auto& wanted : plan.launches)
    attempt("launch_failed", "cannot launch nodes", launch(wanted, world, nodes));
  roster_.expire();
  if (world.slurm) release_abandoned_jobs();
  report(world, nodes);
  return troubles_.empty() ? pause_after(plan, nodes, pace_) : 1s;
}

bool Loop::attempt(std::string_view code, std::string_view what, const Result<>& result) {
  if (!result) {
    troubles_.push_back({.code = std::string(code),
                         .message = fmt::format("the controller {}: {}", what, result.error().cause),
                         .fix = result.error().fix});
  }
  return result.has_value();
}

// Only this thread changes which instance a node has, so the ledger stays true while the rest is read.
fleet::World Loop::observe() {
  fleet::World world = roster_.snapshot();
  if (const auto read = fleet::head_is_ready(world) ? read_slurm(slurm_, world) : Result<>{}; !read) {
    attempt("slurm_unreachable", "cannot read Slurm's nodes",
            fail("", read.error().cause, "read /var/log/slurmctld.log on the head node"));
  }
  list_instances(world);
  return world;
}

// An older listing does no harm: it lacks new instances, which are then unknown, and an ended one stays ended.
void Loop::list_instances(fleet::World& world) {
  std::vector<InstanceId> known;
  bool awaits_news = false;
  for (const auto& [node, binding] : world.ledger.bindings) {
    known.push_back(binding.instance);
    awaits_news |= binding.address.empty() || binding.released;
  }
  if (!listing_ || std::chrono::abs(now() - listed_) >= (awaits_news ? pace_.urgent : pace_.routine)) {
    listing_.reset();
    const auto listed = instances_.list(known);
    listed_ = now();
    if (!listed) return void(attempt("provider_unreachable", "cannot list the instances", Failure(listed.error())));
    listing_.emplace();
    for (const auto& instance : *listed) {
      // A node that still speaks outranks a provider that has forgotten it.
      if (!instance.presumed || !roster_.has_heard_lately(instance.id))
        listing_->insert_or_assign(instance.id, instance);
    }
  }
  world.instances = listing_;
}

void Loop::act(const fleet::Plan& plan) {
  // What has not been recorded must not be done.
  if (!attempt("state_unwritable", "cannot keep its records", roster_.record(plan))) return;
  log_records(plan);
  for (const auto& [change, nodes] : plan.changes) {
    log("{} {}", name_of(change.transition), hostlist_of(nodes));
    // Slurm may have moved a node on since it was read. The next pass sees where to.
    if (const auto changed = slurm::change_nodes(slurm_, nodes, change.transition, change.reason); !changed) {
      log("{}", changed.error().cause);
    }
  }
  if (plan.terminations.empty()) return;
  attempt("terminate_failed", "cannot terminate instances", instances_.terminate(plan.terminations));
  listing_.reset();
}

Result<> Loop::launch(const fleet::Launch& launch, const fleet::World& world, std::span<const fleet::Assessed> nodes) {
  const auto goal = std::ranges::find(goals_, launch.group, [](const fleet::Goal& each) { return each.group.name; });
  if (goal == goals_.end()) return roster_.end_launch(launch.group);  // any instances of it are orphans now
  const auto* unsettled = fleet::find_in(world.ledger.launches, launch.group);
  const fleet::PendingLaunch pending =
      unsettled != nullptr ? *unsettled
                           : fleet::PendingLaunch{launch.group, static_cast<int>(launch.nodes.size()), random_hex(32)};
  NEAP_TRY(roster_.begin_launch(pending));
  log("launching {} for {}", counted(pending.count, "instance"), launch.group);
  provider::LaunchRequest request{
      .group = pending.group, .count = pending.count, .token = pending.token, .boot = boot_};
  request.boot.role = goal->group.role;
  const fleet::Plan settlement = fleet::settle(launch, NEAP_TRY(instances_.launch(request)), world, nodes);
  NEAP_TRY(roster_.record({.setbacks = settlement.setbacks, .bindings = settlement.bindings}));
  log_records(settlement);
  act({.changes = settlement.changes, .terminations = settlement.terminations});
  return roster_.end_launch(launch.group);
}

void Loop::release_abandoned_jobs() {
  const Time asked = now();
  if (!roster_.has_job_waiting_since(asked - 3s)) return;
  if (const auto jobs = slurm::read_jobs(slurm_)) roster_.release_abandoned_jobs(*jobs, asked);
}

void Loop::report(const fleet::World& world, std::span<const fleet::Assessed> nodes) {
  Status status = fleet::summarise(nodes, troubles_, has_been_ready_);
  status.head = world.ledger.bindings.at(head_node).instance;
  status.spec_digest = spec_digest_;
  // By then /home is in place, or the operator has a failed head to look at.
  if (status.nodes.front().condition != "booting") {
    if (const auto refreshed = access_.refresh(); !refreshed)
      log("cannot admit an operator: {}", refreshed.error().cause);
  }
  access_.describe(status);
  has_been_ready_ |= status.state == ClusterState::ready;
  attempt("store_unwritable", "cannot write its status", publisher_.publish(std::move(status), roster_.take_logs()));
  if (troubles_ == logged_troubles_) return;
  for (const auto& trouble : troubles_) log("{}", trouble.message);
  logged_troubles_ = troubles_;
}

}  // namespace neap::controller
