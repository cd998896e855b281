#include "fleet/spares.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "spec/costs.h"

namespace neap::fleet {
namespace {

using enum Condition;
using slurm::Flag;

struct Stock {
  const Reserve* reserve = nullptr;
  int ready = 0;
  int coming = 0;
  std::vector<const Node*> startable;
  std::vector<const Node*> overdue;
};

// As Slurm would have it: the last of the user's own SuspendTime settings counts, and the queue's above all.
std::optional<Duration> idle_time_of(const Partition& queue, const Scheduling& scheduling) {
  std::optional<Duration> idle_time = scheduling.idle_time;
  const auto heed = [&](std::string_view key, std::string_view value) {
    if (!equal_ignoring_case(trim(key), "SuspendTime")) return;
    const auto seconds =
        std::min<std::int64_t>(parse_integer(trim(value)).value_or(-1), std::numeric_limits<int>::max());
    idle_time = seconds < 0 ? std::nullopt : std::optional<Duration>(std::chrono::seconds(seconds));
  };
  for (const SlurmSettings& line : scheduling.settings) {
    if (!line.empty()) heed(line[0].key, line[0].value);
  }
  for (const auto line : lines_of(scheduling.included.content)) {
    if (const auto parts = split(split(line, '#')[0], '='); parts.size() == 2) heed(parts[0], parts[1]);
  }
  for (const auto& [key, value] : queue.settings) heed(key, value);
  return idle_time;
}

bool is_reserved(const Node& node) { return node.slurm->state.has_any({Flag::reserved, Flag::maintenance}); }

bool has_idled(const Node& node, const Reserve& reserve) {
  return !node.is_static && reserve.idle_time && node.spell != nullptr && node.spell->condition == idle &&
         node.now - node.spell->since > *reserve.idle_time;
}

void count(Stock& stock, const Assessed& each) {
  const auto& [node, condition] = each;
  if (condition == idle && has_idled(node, *stock.reserve)) stock.overdue.push_back(&node);
  if (node.slurm->state.has_jobs() || is_reserved(node)) return;
  if (condition == idle) ++stock.ready;
  if (condition == off) stock.startable.push_back(&node);
  if (is_one_of(condition, {asleep, wanted, booting, joining}) ||
      (condition == awaiting_slurm && node.slurm->state.has(Flag::power_up)))
    ++stock.coming;
}

}  // namespace

std::map<GroupName, Reserve> reserves_of(const Spec& spec) {
  std::map<GroupName, Reserve> reserves;
  for (const Partition& queue : spec.scheduling.partitions) {
    if (queue.spare_nodes == 0) continue;
    for (const Nodeset& nodeset : queue.nodesets) {
      reserves[GroupName(fmt::format("{}/{}", queue.name, nodeset.name))] = {queue.spare_nodes,
                                                                             idle_time_of(queue, spec.scheduling)};
    }
  }
  return reserves;
}

void plan_spares(Draft& draft, std::span<const Assessed> nodes) {
  const auto& reserves = draft.world.budget.reserves;
  if (reserves.empty()) return;
  std::map<std::string, Stock> stocks;
  for (const Assessed& each : nodes) {
    const Reserve* reserve = find_in(reserves, each.node.goal->group.name);
    if (reserve == nullptr || each.node.slurm == nullptr) continue;
    Stock& stock = stocks[queue_of(each.node.goal->group.name)];
    stock.reserve = reserve;
    count(stock, each);
  }
  for (auto& [queue, stock] : stocks) {
    int lacking = stock.reserve->spare_nodes - stock.ready - stock.coming;
    for (const Node* node : stock.startable) {
      if (lacking-- > 0)
        draft.change(*node, slurm::Transition::power_up, {}, {"spare", "its queue is short of spare nodes"});
    }
    // A job that Slurm gives one of these meanwhile runs to its end first.
    int surplus = stock.ready - stock.reserve->spare_nodes;
    for (const Node* node : std::views::reverse(stock.overdue)) {
      if (is_reserved(*node) || surplus-- > 0) draft.change(*node, slurm::Transition::power_down);
    }
  }
}

}  // namespace neap::fleet
