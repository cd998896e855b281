#include "fleet/caps.h"

#include <algorithm>

#include "base/text.h"
#include "spec/costs.h"

namespace neap::fleet {
namespace {

using enum Condition;
using slurm::Flag;

// Ten nodes at $0.10 fit under $1, whatever their sum's last bit.
constexpr Dollars rounding = 1e-9;

bool is_asked_for(const Assessed& each) {
  const slurm::NodeState& state = each.node.slurm->state;
  return each.condition == wanted ||
         (each.condition == awaiting_slurm && (state.has_jobs() || state.has(Flag::power_up)));
}

const Error* refusal_of(const Allowance& allowance, const Estimate& each, std::size_t count) {
  static const Error unpriced = unknown_price();
  if (!each.is_whole()) return &unpriced;
  return each.known * static_cast<double>(count) <= allowance.hourly + rounding ? nullptr : &allowance.cause;
}

}  // namespace

Error hourly_cap() {
  return {"hourly_cap", "more nodes would pass the cap on spend per hour",
          "wait until other nodes are released, or raise Neap.SpendCap.PerHour and run neap up"};
}

Error monthly_cap() {
  return {"monthly_cap", "another hour with more nodes would pass the cap on spend per month",
          "raise Neap.SpendCap.PerMonth and run neap up, or wait for the next month"};
}

Error spent_cap() {
  return {"monthly_cap", "the cap on spend per month is reached; running jobs go on, and no others start",
          monthly_cap().fix};
}

Error unknown_price() {
  return {"unknown_price", "its price is unknown, so it cannot be held to the cap on spend",
          "run neap up again, if need be with --prices"};
}

bool is_a_cap(const Error& cause) {
  return cause.code == "hourly_cap" || cause.code == "monthly_cap" || cause.code == "unknown_price";
}

std::optional<Error> never_under_the_caps(const Prices& prices, const Spec& spec, const Partition& queue, int nodes) {
  const auto room = allowance_under(spec.caps, 0, 0);
  if (!room) return std::nullopt;
  const auto floor = floor_for(prices, spec, queue, nodes);
  if (!floor || floor->nodes + floor->spares <= room->hourly + rounding) return std::nullopt;
  const std::string_view key = room->cause == hourly_cap() ? "Neap.SpendCap.PerHour" : "Neap.SpendCap.PerMonth";
  const bool spares_decide = floor->nodes <= room->hourly + rounding;
  const std::string spares = fmt::format(", other queues' spare nodes {}", format_dollars(floor->spares));
  return Error{room->cause.code,
               fmt::format("{} of {} and any static nodes cost at least {} an hour{}, and {} is {}",
                           counted(nodes, "node"), queue.name, format_dollars(floor->nodes),
                           spares_decide ? spares : "", key, format_dollars(room->hourly)),
               fmt::format("{}raise {}, and run neap up", spares_decide ? "keep fewer SpareNodes or " : "", key)};
}

std::optional<Allowance> allowance_under(const Caps& caps, Dollars month, Dollars rate) {
  std::optional<Allowance> allowance;
  if (caps.per_hour) allowance = {*caps.per_hour - rate, hourly_cap()};
  if (!caps.per_month) return allowance;
  const Dollars room = (*caps.per_month - month) / hours_in(cap_horizon) - rate;
  return !allowance || room < allowance->hourly ? Allowance{room, monthly_cap()} : allowance;
}

std::optional<Error> take(std::optional<Allowance>& allowance, const Estimate& price) {
  if (!allowance) return std::nullopt;
  if (const Error* refusal = refusal_of(*allowance, price, 1)) return *refusal;
  allowance->hourly -= price.known;
  return std::nullopt;
}

std::vector<std::pair<Assessed*, const Error*>> beyond_the_allowance(const World& world, std::span<Assessed> nodes) {
  const Budget& budget = world.budget;
  std::vector<std::pair<Assessed*, const Error*>> beyond;
  if (!budget.allowance) return beyond;
  const auto price_of = [&](const Assessed& each) -> const Estimate& {
    return budget.tariffs.at(each.node.goal->group.name).usual.compute;
  };
  Allowance left = *budget.allowance;
  // The allowance has paid for these already.
  std::map<GroupName, int> pending;
  for (const auto& [group, launch] : world.ledger.launches) pending[group] = launch.count;
  std::vector<Assessed*> resting;
  for (Assessed& each : nodes) {
    const Node& node = each.node;
    if (node.binding != nullptr || node.slurm == nullptr || node.goal->purpose != Purpose::serving) continue;
    if (is_asked_for(each)) {
      if (pending[node.goal->group.name]-- <= 0) left.hourly -= price_of(each).known;
    } else if (is_one_of(each.condition, {off, asleep, left_down, latched, reusable, awaiting_slurm})) {
      resting.push_back(&each);
    }
  }
  // Those that are open stay so, unless another has a better claim.
  std::ranges::sort(resting, {}, [&](const Assessed* each) {
    const Node& node = each->node;
    return std::tuple(!node.is_static, !budget.required.contains(node.name), node.slurm->state.is_withheld(), each);
  });
  std::map<const Goal*, std::size_t> open;
  for (Assessed* each : resting) {
    const bool is_static = each->node.is_static;
    if (const Error* refusal = refusal_of(left, price_of(*each), is_static ? 1 : ++open[each->node.goal])) {
      beyond.emplace_back(each, refusal == &left.cause ? &budget.allowance->cause : refusal);
    } else if (is_static) {
      left.hourly -= price_of(*each).known;
    }
  }
  return beyond;
}

}  // namespace neap::fleet
