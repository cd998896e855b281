#include "fleet/meter.h"

#include <algorithm>

#include "fleet/caps.h"
#include "fleet/launches.h"
#include "spec/costs.h"

namespace neap::fleet {
namespace {

// Of a longer gap between two readings, nobody can say what the nodes did.
constexpr Duration longest_gap = 5min;
constexpr Duration sample_period = 5s;
// A long queue is costly to list, so it is listed more rarely.
constexpr Duration sample_period_per_job = 5ms;
constexpr std::size_t ended_jobs_kept = 50;
constexpr std::size_t jobs_reported = 200;

Time start_of_month(Time time) {
  using namespace std::chrono;
  const year_month_day date(floor<days>(time));
  return sys_days(date.year() / date.month() / 1);
}

bool runs_a_job(const slurm::NodeState& state) {
  return state.has_jobs() && !state.has_any({slurm::Flag::powering_up, slurm::Flag::powered_down});
}

Tariff tariff_of(const Prices& prices, const Spec& spec, const Group& group) {
  const Cost usual = node_hour(prices, group.machine, market_of(group.machine));
  return {usual, falls_back(spec, group) ? node_hour(prices, group.machine, Market::on_demand) : usual};
}

bool is_of_compute(const GroupName& group) { return group.text().contains('/'); }

// Nodes that jobs share are split by their CPUs.
std::map<NodeName, std::vector<JobSpend>> users_of_nodes(const std::vector<slurm::Job>& jobs) {
  std::map<NodeName, std::vector<JobSpend>> users;
  for (const slurm::Job& job : jobs) {
    if (job.is_pending() || job.nodes.empty()) continue;
    const JobSpend share{.job = job.label.empty() ? job.id.text() : job.label,
                         .user = job.user,
                         .queue = job.partitions.empty() ? "" : job.partitions.front(),
                         .cost = {.known = std::max(job.cpus, 1) / static_cast<double>(job.nodes.size())}};
    for (const NodeName& node : job.nodes) users[node].push_back(share);
  }
  return users;
}

}  // namespace

void Meter::follow(const Desired& desired, Prices prices) {
  prices_ = std::move(prices);
  caps_ = desired.spec.caps;
  trial_caps_ = desired.other ? desired.other->caps : caps_;
  is_on_ = !prices_.empty() || caps_ != Caps{};
  tariffs_.clear();
  machines_.clear();
  hours_.clear();
  if (!is_on_) return;
  standing_ = standing_hour(prices_, desired.spec);
  for (const Group& group : groups_of(desired.spec)) {
    tariffs_[group.name] = tariff_of(prices_, desired.spec, group);
    machines_[group.name] = {group.machine, machine_digest(config_of(desired.spec, group))};
  }
  if (desired.trial.empty() || !desired.other) return;
  for (const Group& group : groups_of(*desired.other))
    tariffs_[canary_of(group.name)] = tariff_of(prices_, *desired.other, group);
}

// Today's price of the type that it turned out to be; but if its group has changed since, the price at its launch.
const Cost& Meter::hour_of(const Binding& binding, const World& world) {
  static const Cost unknown{.compute = {.unpriced = {"a node of an earlier configuration"}}};
  const auto* machine = find_in(machines_, binding.role == Role::head ? head_group : binding.group);
  if (machine == nullptr || (machine->second != binding.machine && binding.role != Role::head))
    return binding.hour ? *binding.hour : unknown;
  const auto* instance = world.instances ? find_in(*world.instances, binding.instance) : nullptr;
  const auto& types = machine->first.instance_types;
  const std::string type = instance != nullptr && std::ranges::count(types, instance->type) > 0 ? instance->type : "";
  const auto [entry, is_new] = hours_.try_emplace({binding.group, binding.fell_back, type});
  if (is_new) {
    const Market market = binding.fell_back ? Market::on_demand : market_of(machine->first);
    entry->second = node_hour(prices_, machine->first, market, type);
  }
  return entry->second;
}

void Meter::charge(const GroupName& group, const Cost& hour, Time from) {
  Spend& spend = *spend_;
  if (from >= spend.until) return;
  const Cost cost = hour * hours_in(spend.until - from);
  spend.total += cost;
  if (!is_of_compute(group)) return;
  spend.queues[queue_of(launched_as(group))] += cost.compute;
  spend.month += hour.compute * hours_in(spend.until - std::max(from, month_start_));
}

void Meter::read_bindings(const World& world, Time last) {
  Spend& spend = *spend_;
  const bool can_tell = world.slurm && world.now - last <= longest_gap;
  for (const auto& [name, binding] : world.ledger.bindings) {
    const Cost& hour = hour_of(binding, world);
    // One that was released before a gap, and has ended since, did so at its start.
    const auto* listed = binding.released && world.instances ? find_in(*world.instances, binding.instance) : nullptr;
    const bool has_gone = listed != nullptr && listed->state == provider::InstanceState::terminated;
    const Time from = std::clamp(binding.since, has_gone ? std::max(last, world.now - longest_gap) : last, world.now);
    spend.rate += hour;
    charge(binding.group, hour, from);
    if (!is_of_compute(binding.group)) continue;
    spend.node_rate += hour.compute;
    if (!can_tell) continue;
    const slurm::NodeReport* report = find_in(*world.slurm, name);
    const bool is_busy = report != nullptr && !binding.released && runs_a_job(report->state);
    (is_busy ? uses_[name].owed : spend.idle) += hour.compute * hours_in(world.now - from);
  }
}

// Those of a pending launch are made up for when it is settled.
void Meter::read_strays(const World& world, Time last) {
  if (!world.instances) return;
  const auto claimed = claimed_instances(world.ledger);
  for (const auto& [id, instance] : *world.instances) {
    if (instance.state != provider::InstanceState::running || claimed.contains(id)) continue;
    const Tariff* tariff = find_in(tariffs_, instance.group);
    if (tariff == nullptr || world.ledger.launches.contains(instance.group) ||
        world.ledger.launches.contains(canary_of(instance.group)))
      continue;
    const Time from = std::clamp(instance.launched, last, world.now);
    spend_->rate += tariff->fallback;
    charge(instance.group, tariff->fallback, from);
    if (!is_of_compute(instance.group)) continue;
    spend_->node_rate += tariff->fallback.compute;
    spend_->idle += tariff->fallback.compute * hours_in(world.now - from);
  }
}

void Meter::set_limits(World& world) const {
  Dollars month = spend_->month.known;
  Dollars rate = spend_->node_rate.known;
  // For all that anyone knows, they have made every instance that they ask for.
  for (const auto& [group, launch] : world.ledger.launches) {
    if (!launch.hour || !is_of_compute(group)) continue;
    rate += launch.hour->compute.known * launch.count;
    month += launch.hour->compute.known * launch.count *
             hours_in(world.now - std::clamp(launch.since, month_start_, world.now));
  }
  Budget& budget = world.budget;
  budget.tariffs = tariffs_;
  budget.required = required_;
  budget.allowance = allowance_under(caps_, month, rate);
  budget.trial_allowance = allowance_under(trial_caps_, month, rate);
  if (!caps_.per_month || spend_->month.known < *caps_.per_month) return;
  for (const auto& [group, machine] : machines_) {
    if (is_of_compute(group)) world.closures.try_emplace(group, spent_cap());
  }
}

void Meter::read(World& world) {
  if (!spend_) spend_ = world.ledger.spend.value_or(Spend{.since = world.now, .until = world.now});
  Spend& spend = *spend_;
  month_start_ = start_of_month(world.now);
  if (spend.until < month_start_) spend.month = {};
  // The clock may have been set back.
  const Time last = std::min(std::exchange(spend.until, world.now), world.now);
  spend.prices_of = prices_.as_of;
  spend.caps = caps_;
  spend.rate = standing_;
  spend.node_rate = {};
  charge({}, standing_, last);
  read_bindings(world, last);
  read_strays(world, last);
  set_limits(world);
}

bool Meter::wants_jobs(std::span<const Assessed> nodes) const {
  if (!is_on_ || !nodes.front().node.slurm_is_read) return false;
  if (spend_->until < next_sample_ && spend_->until >= sampled_) return false;
  return !uses_.empty() || std::ranges::any_of(nodes, [](const Assessed& each) { return each.node.cap != nullptr; });
}

void Meter::share_out(const std::vector<slurm::Job>& jobs) {
  Spend& spend = *spend_;
  sampled_ = spend.until;
  next_sample_ = sampled_ + std::max<Duration>(sample_period, sample_period_per_job * std::ssize(jobs));
  required_.clear();
  for (const slurm::Job& job : jobs) {
    if (job.is_pending()) required_.insert(job.required_nodes.begin(), job.required_nodes.end());
  }
  std::map<std::string, JobSpend> costs;
  for (JobSpend& job : spend.jobs) costs[job.job] = job;
  auto users = users_of_nodes(jobs);
  for (const auto& [node, use] : uses_) {
    const auto& payers = users.contains(node) ? users.at(node) : use.users;
    double cpus = 0;
    for (const JobSpend& payer : payers) cpus += payer.cost.known;
    for (const JobSpend& payer : payers) {
      const Estimate share = use.owed * (payer.cost.known / cpus);
      costs.try_emplace(payer.job, JobSpend{payer.job, payer.user, payer.queue}).first->second.cost += share;
      spend.users[payer.user] += share;
    }
  }
  uses_.clear();
  for (auto& [node, payers] : users) uses_[node].users = std::move(payers);

  // A requeued job will run again.
  std::set<std::string> known;
  for (const slurm::Job& job : jobs) known.insert(job.label.empty() ? job.id.text() : job.label);
  spend.jobs.clear();
  for (auto& [id, job] : costs) spend.jobs.push_back(std::move(job));
  std::ranges::sort(spend.jobs, std::greater{}, [](const JobSpend& job) { return std::tie(job.cost.known, job.job); });
  std::size_t ended = 0;
  std::erase_if(spend.jobs, [&](const JobSpend& job) { return !known.contains(job.job) && ++ended > ended_jobs_kept; });
}

void Meter::make_up(const PendingLaunch& launch, std::size_t instances) {
  if (!launch.hour || launch.since >= spend_->until) return;
  const Cost hour = *launch.hour * static_cast<double>(instances);
  charge(launch.group, hour, launch.since);
  if (is_of_compute(launch.group)) spend_->idle += hour.compute * hours_in(spend_->until - launch.since);
}

Spend Meter::report() const {
  Spend spend = *spend_;
  spend.jobs.resize(std::min(spend.jobs.size(), jobs_reported));
  return spend;
}

}  // namespace neap::fleet
