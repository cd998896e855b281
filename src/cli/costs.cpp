#include "cli/costs.h"

#include <algorithm>

#include "cli/output.h"
#include "fleet/caps.h"
#include "spec/costs.h"

namespace neap::cli {
namespace {

// Only the provider knows which resources make up a holding: those that it would not make without it.
std::set<provider::ResourceKey> keys_of(const Holding& holding, const provider::Resources& resources, Desired desired) {
  desired.other.reset();
  std::set<provider::ResourceKey> keys;
  for (const auto& resource : resources.graph(desired)) keys.insert(resource.key);
  const auto is_it = [&](const auto& storage) { return storage.name == holding.name; };
  std::erase_if(desired.spec.mounts, is_it);
  std::erase_if(desired.spec.gcp.stores, is_it);
  for (const auto& resource : resources.graph(desired)) keys.erase(resource.key);
  return keys;
}

}  // namespace

std::optional<CostRange> cost_range_of(const Spec& spec, const Prices& prices) {
  if (spec.provider == ProviderKind::local && prices.empty()) return std::nullopt;
  return CostRange{idle_hour(prices, spec), full_hour(prices, spec), spec.caps};
}

std::optional<Error> objection_to_caps(const Spec& spec, const Prices& prices) {
  if (spec.caps == Caps{}) return std::nullopt;
  Estimate all;
  for (const Group& group : groups_of(spec)) {
    if (group.role != Role::compute) continue;
    all += node_hour(prices, group.machine, market_of(group.machine)).compute;
    if (falls_back(spec, group)) all += node_hour(prices, group.machine, Market::on_demand).compute;
  }
  if (!all.is_whole()) {
    return Error{"unknown_price",
                 fmt::format("Neap.SpendCap cannot be kept without the price of {}", fmt::join(all.unpriced, ", ")),
                 "put it in a price file and give that with --prices, or remove the cap"};
  }
  const Dollars always = static_hour(prices, spec).known;
  // The sum's last bit must not decide.
  if (!spec.caps.per_hour || always <= *spec.caps.per_hour + 1e-9) return std::nullopt;
  return Error{"cap_too_low",
               fmt::format("the static nodes alone cost {} an hour, and Neap.SpendCap.PerHour is {}",
                           format_dollars(always), format_dollars(*spec.caps.per_hour)),
               "raise the cap, or have fewer static nodes"};
}

std::vector<Finding> doubts_on_caps(const Spec& spec, const Prices& prices) {
  std::vector<Finding> doubts;
  for (const Partition& queue : spec.scheduling.partitions) {
    if (const auto cap = fleet::never_under_the_caps(prices, spec, queue, 1)) {
      doubts.push_back({"cap_too_low", Severity::warning,
                        fmt::format("no job can get a new node in {}: {}", queue.name, cap->cause), cap->fix});
    }
  }
  return doubts;
}

Estimate cost_of_keeping(std::span<const provider::Found> kept, const provider::Resources& resources,
                         const std::optional<Desired>& desired, const Prices& prices) {
  std::set<provider::ResourceKey> unpriced;
  for (const auto& found : kept) {
    if (found.nature == provider::Nature::data) unpriced.insert(found.key);
  }
  Estimate month;
  for (const Holding& holding : desired ? holdings_of(desired->spec) : std::vector<Holding>{}) {
    const auto keys = keys_of(holding, resources, *desired);
    if (std::erase_if(unpriced, [&](const auto& key) { return keys.contains(key); }) > 0)
      month += storage_month(prices, holding.charges);
  }
  for (const auto& key : unpriced) month.unpriced.insert(label_of(key));
  return month;
}

}  // namespace neap::cli
