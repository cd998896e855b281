#include "fleet/keeper.h"

#include <algorithm>

#include "base/hostlist.h"
#include "fleet/launches.h"
#include "fleet/spares.h"
#include "fleet/summary.h"
#include "spec/costs.h"

namespace neap::fleet {
namespace {

// Idle nodes go within this, and slurmctld is then restarted once rather than twice.
constexpr Duration layout_patience = 2s;
// While busy nodes leave one by one, slurmctld is restarted no more often than this.
constexpr Duration layout_period = 1min;
constexpr Duration suspicious_listing_period = 5s;
// Only the split between jobs and idle time is lost with a sum that was not recorded.
constexpr Duration spend_period = 1min;
// Spot is asked again after this.
constexpr Duration shortage_memory = 1min;
// A launch that is still unanswered by then is given up, if the caps no longer cover it.
constexpr Duration launch_patience = 5min;
constexpr std::size_t consoles_per_pass = 5;
constexpr std::size_t instances_on_a_page = 500;

Duration pause_after(const Plan& plan, std::span<const Assessed> nodes, const provider::Pace& pace) {
  const Records& records = plan.records;
  // A new record may allow the next step at once.
  if (!plan.terminations.empty()) return std::max<Duration>(pace.urgent, 20ms);
  if (!records.bindings.empty() || !records.unbound.empty() || !records.setbacks.empty() || records.layout ||
      !plan.launches.empty())
    return 0ms;
  // Slurm tells nobody when a node has registered, or what became of a request.
  const auto just_booted = [](const Assessed& assessed) { return assessed.condition == Condition::joining; };
  if (std::ranges::any_of(nodes, just_booted)) return 40ms;
  return plan.changes.empty() && records.requeues.empty() ? 1s : 100ms;
}

bool failed_unheard(const Assessed& assessed) {
  const Node& node = assessed.node;
  return is_one_of(assessed.condition, {Condition::lost, Condition::boot_timed_out}) && node.role() != Role::head &&
         node.binding != nullptr && !node.binding->joined && node.agent == nullptr;
}

}  // namespace

Result<> Keeper::heed(const Desired& desired, std::string site_settings, std::string secrets) {
  if (agenda_ != nullptr && desired == desired_ && site_settings == site_settings_ && secrets == secrets_) return {};
  Layout layout = around_.recall().ledger.layout;
  if (layout.wanted != without_machines(desired.spec.scheduling)) {
    layout = with_wanted(layout, desired.spec.scheduling);
    NEAP_TRY(around_.record({.layout = layout}));
    layout_is_unserved_ = true;
  }
  layout_due_ = around_.now() + layout_patience;
  if (agenda_ != nullptr) {
    if (desired.revision != desired_.revision) tell({"update", "the cluster has a new configuration"}, {});
    if (desired.stopped && !desired_.stopped) tell({"stopped", "an operator has stopped the compute fleet"}, {});
    if (desired.starts != desired_.starts)
      tell({"started", "an operator has started the compute fleet, and ended all backoff"}, {});
  }
  const bool is_update = agenda_ != nullptr ? desired != desired_ : desired.other.has_value();
  if (is_update) unsettled_ = ClusterState::updating;
  if (is_update && desired.starts == desired_.starts) updated_ = around_.now();
  desired_ = desired;
  site_settings_ = std::move(site_settings);
  secrets_ = std::move(secrets);
  around_.instances().follow(desired_);
  meter_.follow(desired_, prices_);
  reserves_ = reserves_of(desired_.spec);
  spot_shortages_.clear();
  if (agenda_ == nullptr || layout.holdovers.empty()) layout_is_unserved_ = false;
  // The revision goes with the layout, so that OnNodeUpdated finds Slurm changed.
  layout_is_unserved_ ? serve(agenda_->scheduling, agenda_->revision) : serve(in_force(layout), desired_.revision);
  return {};
}

void Keeper::set_prices(const Prices& prices) {
  if (prices == prices_) return;
  prices_ = prices;
  if (agenda_ != nullptr) meter_.follow(desired_, prices_);
}

void Keeper::serve(Scheduling scheduling, int revision) {
  agenda_ = std::make_shared<const Agenda>(
      agenda_for(desired_, std::move(scheduling), revision, site_settings_, program_, secrets_));
  around_.serve(agenda_);
}

void Keeper::serve_layout_if_ripe(World& world) {
  if (layout_is_unserved_ && (world.now >= layout_due_ || world.ledger.layout.holdovers.empty())) {
    layout_is_unserved_ = false;
    layout_due_ = world.now + layout_period;
    serve(in_force(world.ledger.layout), desired_.revision);
  }
  world.layout_is_unserved = layout_is_unserved_;
}

Pass Keeper::pass() {
  troubles_.clear();
  World world = around_.recall();
  serve_layout_if_ripe(world);
  observe(world);
  draw_up_budget(world);
  const auto nodes = assess(world, *agenda_);
  read_jobs(world, nodes);
  read_consoles(world, nodes);
  Plan planned = plan(world, nodes);
  if (meter_.is_on()) {
    const auto& recorded = world.ledger.spend;
    const bool is_due =
        !world.full_disk && (!recorded || std::chrono::abs(world.now - recorded->until) >= spend_period);
    if (is_due || !planned.records.unbound.empty()) planned.records.spend = meter_.spend();
  }
  bool is_put_off = false;
  if (act(planned)) {
    for (const auto& wanted : planned.launches) {
      const auto launched = launch(wanted, world, nodes);
      // The provider has yet to catch up with an update.
      if (!launched && launched.error().code != "not_ready")
        attempt("launch_failed", "cannot launch nodes", Failure(launched.error()));
      is_put_off |= !launched;
      if (!launched.value_or(true)) break;
    }
  }
  // slurmctld is restarted for an update, which is no fault.
  const bool expects_no_slurm = nodes.front().node.agent != nullptr && !nodes.front().node.slurm_is_current;
  if (expects_no_slurm) std::erase_if(troubles_, [](const Finding& each) { return each.code == "slurm_unreachable"; });
  if (world.full_disk) troubles_.insert(troubles_.begin(), to_finding(*world.full_disk));

  pass_.status = summarise(world, nodes, troubles_, unsettled_);
  std::ranges::move(around_.instances().blind_spots(), std::back_inserter(pass_.status.findings));
  if (meter_.is_on()) pass_.status.spend = meter_.report();
  if (pass_.status.settled) unsettled_.reset();
  const Duration pause = pause_after(planned, nodes, pace_);
  pass_.pause = !troubles_.empty() || is_put_off                ? 1s
                : pass_.status.applied || !head_is_ready(world) ? pause
                                                                : std::min<Duration>(pause, 100ms);
  spells_ = spells_after(nodes, world.budget);
  std::set<std::string> codes;
  for (const auto& trouble : troubles_) {
    if (codes.insert(trouble.code).second && !told_troubles_.contains(trouble.code))
      tell({trouble.code, trouble.message}, {});
  }
  told_troubles_ = std::move(codes);
  return std::exchange(pass_, {});
}

bool Keeper::attempt(std::string_view code, std::string_view what, const Result<>& result) {
  if (!result) {
    troubles_.push_back(
        {.code = std::string(code),
         .message = fmt::format("the controller {}: {}", what, result.error().cause),
         .fix = code == "slurm_unreachable"
                    ? "mend the file that it names, if any; else read /var/log/slurmctld.log on the head node"
                    : result.error().fix});
  }
  return result.has_value();
}

void Keeper::tell(const News& news, std::span<const NodeName> nodes) {
  if (news.code.empty()) return;
  pass_.events.push_back({around_.now(), news.code, news.message, hostlist_of(nodes), static_cast<int>(nodes.size())});
}

// Only the keeper changes which instance a node has, so the ledger stays true while the rest is read.
void Keeper::observe(World& world) {
  world.updated = updated_;
  world.spells = std::exchange(spells_, {});
  if (head_is_ready(world)) {
    auto read = around_.read_nodes();
    if (read) {
      world.slurm = *std::move(read);
    } else {
      attempt("slurm_unreachable", "cannot read Slurm's nodes", Failure(read.error()));
    }
  }
  // A Slurm that is slow to answer may have outlasted what the agents said before.
  if (around_.now() - world.now > 1s) {
    World later = around_.recall();
    world.now = later.now;
    world.agents = std::move(later.agents);
    world.silences = std::move(later.silences);
  }
  list_instances(world);
  world.closures = around_.instances().closures();
}

// An older listing does no harm: it lacks new instances, which are then unknown, and an ended one stays ended.
void Keeper::list_instances(World& world) {
  std::vector<InstanceId> known;
  // A long listing costs a call for each page. A node that falls silent still brings the next one forward.
  Duration period =
      pace_.routine * std::min<int>(1 + static_cast<int>(world.ledger.bindings.size() / instances_on_a_page), 4);
  const auto speaks = [&](const InstanceId& id, Duration lately) {
    const Duration* silence = find_in(world.silences, id);
    return world.agents.contains(id) && silence != nullptr && *silence < lately;
  };
  for (const auto& [node, binding] : world.ledger.bindings) {
    known.push_back(binding.instance);
    if (binding.address.empty() || binding.released) period = std::min(period, pace_.urgent);
    if (binding.joined && !speaks(binding.instance, watch_period + 3s))
      period = std::min(period, suspicious_listing_period);
  }
  if (!listing_ || std::chrono::abs(around_.now() - listed_) >= period) {
    listing_.reset();
    const auto listed = around_.instances().list(known);
    listed_ = around_.now();
    if (!listed) return void(attempt("provider_unreachable", "cannot list the instances", Failure(listed.error())));
    listing_.emplace();
    for (const auto& instance : *listed) {
      // A node that still speaks outranks a provider that has forgotten it.
      if (!instance.presumed || !speaks(instance.id, hung_silence)) listing_->insert_or_assign(instance.id, instance);
    }
  }
  world.instances = listing_;
}

void Keeper::draw_up_budget(World& world) {
  if (meter_.is_on()) meter_.read(world);
  world.budget.reserves = reserves_;
  std::erase_if(spot_shortages_,
                [&](const auto& each) { return std::chrono::abs(world.now - each.second) > shortage_memory; });
  for (const auto& [group, since] : spot_shortages_) world.budget.short_of_spot.insert(group);
}

void Keeper::read_jobs(World& world, std::span<const Assessed> nodes) {
  const bool for_the_meter = meter_.wants_jobs(nodes);
  if (!for_the_meter && !needs_jobs(world, nodes)) return;
  auto jobs = around_.read_jobs();
  if (!jobs) return void(attempt("slurm_unreachable", "cannot read Slurm's jobs", Failure(jobs.error())));
  if (for_the_meter) meter_.share_out(*jobs);
  world.jobs = *std::move(jobs);
}

void Keeper::read_consoles(World& world, std::span<const Assessed> nodes) {
  for (const auto& assessed : nodes) {
    if (world.consoles.size() >= consoles_per_pass) return;
    if (!failed_unheard(assessed) || world.full_disk) continue;
    const InstanceId& id = assessed.node.binding->instance;
    pass_.consoles[assessed.node.name] = world.consoles[id] = around_.instances().console_output(id).value_or("");
  }
}

bool Keeper::act(const Plan& plan) {
  // What has not been recorded must not be done.
  if (plan.records != Records{} &&
      !attempt("state_unwritable", "cannot keep its records", around_.record(plan.records)))
    return false;
  if (plan.records.layout) layout_is_unserved_ |= in_force(*plan.records.layout) != agenda_->scheduling;
  for (const auto& [news, nodes] : plan.news) tell(news, nodes);
  // Slurm may have moved a node or a job on since it was read. The next pass sees where to.
  for (const auto& [change, nodes] : plan.changes) {
    if (around_.change_nodes(nodes, change.transition, change.reason)) tell(change.news, nodes);
  }
  for (const auto& [change, jobs] : plan.job_changes) std::ignore = around_.change_jobs(jobs, change);
  if (plan.terminations.empty()) return true;
  attempt("terminate_failed", "cannot terminate instances", around_.instances().terminate(plan.terminations));
  listing_.reset();
  return true;
}

bool Keeper::turns_to_on_demand(const Goal& goal, const PendingLaunch& asked, const provider::LaunchOutcome& outcome) {
  if (!outcome.refusal) return false;
  if (asked.falls_back) spot_shortages_.erase(asked.group);
  const bool is_short = outcome.refusal->code == "no_capacity" || outcome.refusal->code == "quota";
  const bool is_canary = goal.purpose == Purpose::canary;
  if (asked.falls_back || !is_short ||
      !falls_back(is_canary ? *desired_.other : desired_.spec,
                  {.name = launched_as(asked.group), .machine = goal.group.machine}))
    return false;
  spot_shortages_[asked.group] = around_.now();
  tell({"fallback", fmt::format("{} takes on-demand instances for now: {}", asked.group, outcome.refusal->cause)}, {});
  return true;
}

// Any instances of it are orphans now.
Result<> Keeper::abandon(const PendingLaunch& launch, const World& world) {
  Records records{.ended_launches = {launch.group}};
  if (meter_.is_on()) {
    const auto claimed = claimed_instances(world.ledger);
    const auto is_its = [&](const auto& each) {
      return each.second.group == launched_as(launch.group) && !claimed.contains(each.first);
    };
    meter_.make_up(launch, world.instances ? std::ranges::count_if(*world.instances, is_its) : launch.count);
    records.spend = meter_.spend();
  }
  return around_.record(records);
}

Result<bool> Keeper::launch(const Launch& launch, const World& world, std::span<const Assessed> nodes) {
  const auto goal = std::ranges::find(agenda_->goals, launch.group, [](const Goal& each) { return each.group.name; });
  const PendingLaunch* unsettled = find_in(world.ledger.launches, launch.group);
  const auto& allowance = world.budget.allowance;
  const bool is_overdrawn =
      unsettled != nullptr && allowance && allowance->hourly < 0 && world.now - unsettled->since > launch_patience;
  if (goal == agenda_->goals.end() || (is_overdrawn && goal->group.role == Role::compute)) {
    NEAP_TRY(abandon(unsettled != nullptr ? *unsettled : PendingLaunch{launch.group}, world));
    return true;
  }
  const PendingLaunch pending =
      unsettled != nullptr ? *unsettled : PendingLaunch{launch.group,        static_cast<int>(launch.nodes.size()),
                                                        around_.new_token(), launch.least,
                                                        goal->machine,       launch.falls_back,
                                                        launch.hour,         world.now};
  if (unsettled == nullptr) NEAP_TRY(around_.record({.launches = {pending}}));
  provider::LaunchRequest request{.group = launched_as(pending.group),
                                  .count = pending.count,
                                  .token = pending.token,
                                  .boot = boot_,
                                  .least = pending.least,
                                  .of_other = goal->purpose == Purpose::canary,
                                  .falls_back = pending.falls_back};
  request.boot.role = goal->group.role;
  request.boot.architecture = goal->group.machine.architecture;
  if (!boot_.program.empty()) request.boot.program = agenda_->program_for(request.boot.architecture);
  provider::LaunchOutcome outcome = NEAP_TRY(around_.instances().launch(request));
  // The nodes that it has not served stay wanted, and keep their jobs.
  if (turns_to_on_demand(*goal, pending, outcome)) outcome.refusal.reset();
  Plan settled = settle(launch, pending, outcome, world, nodes);
  if (unsettled != nullptr && meter_.is_on()) {
    meter_.make_up(pending, outcome.launched.size());
    settled.records.spend = meter_.spend();
  }
  return act(settled) && !outcome.refusal;
}

}  // namespace neap::fleet
