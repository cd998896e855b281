#include "spec/prices.h"

#include <fmt/format.h>

#include <algorithm>

#include "spec/costs.h"

namespace neap {
namespace {

Estimate look_up(const Prices& prices, Market market, const std::string& name) {
  const PriceTable& table = market == Market::spot ? prices.spot : prices.on_demand;
  if (const auto found = table.find(name); found != table.end()) return {.known = found->second};
  return {.unpriced = {market == Market::spot ? name + " (Spot)" : name}};
}

}  // namespace

Estimate& Estimate::operator+=(const Estimate& more) {
  known += more.known;
  unpriced.insert(more.unpriced.begin(), more.unpriced.end());
  return *this;
}

Estimate operator*(Estimate each, double times) {
  if (times == 0) return {};
  each.known *= times;
  return each;
}

Cost& Cost::operator+=(const Cost& more) {
  compute += more.compute;
  storage += more.storage;
  return *this;
}

Market market_of(const Machine& machine) {
  return machine.aws.spot || machine.gcp.market != GcpMarket::standard ? Market::spot : Market::on_demand;
}

Cost node_hour(const Prices& prices, const Machine& machine, Market market, std::string_view type) {
  Cost cost;
  for (const auto& each : type.empty() ? machine.instance_types : std::vector{std::string(type)}) {
    Estimate price = look_up(prices, market, each);
    cost.compute.known = std::max(cost.compute.known, price.known);
    cost.compute.unpriced.merge(price.unpriced);
  }
  cost.compute += look_up(prices, market, machine.gcp.accelerator_type) * machine.gcp.accelerators;
  cost.storage = storage_month(prices, disks_of(machine)) * (1 / hours_in_a_month);
  return cost;
}

double hours_in(Duration duration) { return std::chrono::duration<double, std::ratio<3600>>(duration).count(); }

std::string format_dollars(Dollars dollars) {
  if (dollars > 0 && dollars < 0.00005) return "<$0.0001";
  return fmt::format("${:.{}f}", dollars, dollars > 0 && dollars < 0.1 ? 4 : 2);
}

std::string format_estimate(const Estimate& estimate) {
  if (estimate.is_whole()) return format_dollars(estimate.known);
  return estimate.known < 0.00005 ? "unknown" : "at least " + format_dollars(estimate.known);
}

}  // namespace neap
