#include "formats/parallelcluster/spending.h"

#include <algorithm>

#include "formats/spelling.h"
#include "formats/yaml/scalars.h"
#include "spec/prices.h"

namespace neap::formats::parallelcluster {
namespace {

std::optional<Dollars> dollars_at(const Setting& setting) {
  return setting.is_set() && setting.text() ? yaml::to_number(setting.node()) : std::nullopt;
}

void read_spares(const Setting& spares, Partition& queue, Report& report) {
  queue.spare_nodes = static_cast<int>(spares.integer().value_or(0));
  if (queue.spare_nodes == 0) return;
  std::int64_t nodes = 0;
  for (const Nodeset& nodeset : queue.nodesets) nodes += nodeset.static_nodes.count + nodeset.dynamic_nodes.count;
  if (!queue.borrowed.empty()) {
    report.error(
        spares.position(),
        {"conflicting_keys", fmt::format("{} has nodes of another partition, so it can keep no spares", queue.name),
         "give SpareNodes to the first partition that has those nodes"});
  } else if (queue.spare_nodes > nodes) {
    report.error(
        spares.value_position(),
        {"bad_value", fmt::format("{} is {}, and the queue has only {}", spares.path(), queue.spare_nodes, nodes),
         "lower it, or give the queue more nodes"});
  }
}

void read_fallback(const Setting& fallback, const Partition& queue, Spec& spec, Report& report) {
  if (!fallback.is_true()) return;
  spec.fallback_queues.push_back(queue.name);
  const auto is_of_spot = [](const Nodeset& each) { return market_of(each.machine) == Market::spot; };
  if (spec.provider == ProviderKind::local || std::ranges::any_of(queue.nodesets, is_of_spot)) return;
  report.warning(fallback.position(),
                 {"no_effect", fmt::format("{} has no effect: the queue asks for no Spot instances", fallback.path()),
                  "remove it, or make the queue one of Spot instances"});
}

}  // namespace

void read_spending(const Setting& neap, Spec& spec, Report& report) {
  spec.caps = {dollars_at(neap["SpendCap"]["PerHour"]), dollars_at(neap["SpendCap"]["PerMonth"])};
  auto& queues = spec.scheduling.partitions;
  std::vector<std::string_view> names;
  names.reserve(queues.size());
  for (const Partition& queue : queues) names.emplace_back(queue.name);
  std::set<std::string> seen;
  for (const Setting& item : neap["Queues"].items()) {
    const auto name = item["Name"].text();
    // Without queues, the file has a worse mistake.
    if (!name || queues.empty()) continue;
    const auto queue = std::ranges::find(queues, *name, &Partition::name);
    if (queue == queues.end()) {
      report.error(item["Name"].value_position(),
                   {"unknown_queue", fmt::format("the cluster has no queue '{}'", excerpt(*name)),
                    suggestion(*name, names, "write the name of one of its queues or partitions")});
    } else if (!seen.insert(*name).second) {
      report.error(item["Name"].value_position(),
                   {"duplicate_name", fmt::format("Neap.Queues has {} twice", excerpt(*name)), "join the two"});
    } else {
      read_spares(item["SpareNodes"], *queue, report);
      read_fallback(item["OnDemandFallback"], *queue, spec, report);
    }
  }
}

}  // namespace neap::formats::parallelcluster
