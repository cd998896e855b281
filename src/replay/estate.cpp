#include "replay/estate.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.h"
#include "slurm/config.h"

namespace neap::replay {
namespace {

// Those that the model heeds, or that cannot matter while no node fails.
constexpr auto modelled_keys = std::to_array<std::string_view>(
    {"SuspendTime", "Weight", "CPUs", "Procs", "RealMemory", "ResumeTimeout", "SuspendTimeout"});

// The last one counts.
std::optional<std::string_view> value_in(const SlurmSettings& settings, std::string_view key) {
  std::optional<std::string_view> value;
  for (const auto& setting : settings) {
    if (equal_ignoring_case(setting.key, key)) value = setting.value;
  }
  return value;
}

void heed_suspend_time(const SlurmSettings& settings, std::optional<Duration>& idle_time) {
  const auto value = value_in(settings, "SuspendTime");
  if (!value) return;
  const std::int64_t seconds = parse_integer(*value).value_or(-1);
  const bool is_finite = seconds >= 0 && seconds < std::numeric_limits<int>::max();
  idle_time = is_finite ? std::optional<Duration>(seconds * 1s) : std::nullopt;
}

std::optional<Duration> idle_time_in(const Partition& partition, const Scheduling& scheduling) {
  std::optional<Duration> idle_time = scheduling.idle_time;
  for (const auto& line : scheduling.settings) {
    if (line.size() == 1) heed_suspend_time(line, idle_time);
  }
  heed_suspend_time(partition.settings, idle_time);
  return idle_time;
}

void add_pool(Estate& estate, const Partition& partition, const Nodeset& nodeset, const NodeRange& range,
              const Scheduling& scheduling, const Prices& prices) {
  const slurm::Size size = slurm::size_of(nodeset);
  const bool is_static = &range == &nodeset.static_nodes;
  const bool is_slurms_to_release = !is_static && partition.spare_nodes == 0;
  const int number = static_cast<int>(estate.pools.size());
  estate.queues.back().pools.push_back(number);
  estate.pools.push_back(
      {.group = GroupName(fmt::format("{}/{}", partition.name, nodeset.name)),

       .queue = static_cast<int>(estate.queues.size()) - 1,
       .first_node = static_cast<int>(estate.pool_of.size()),
       .count = range.count,
       .is_static = is_static,
       .weight = parse_integer(value_in(nodeset.settings, "Weight").value_or("")).value_or(range.weight),
       .size = {.cpus = std::max(size.cpus, 1), .gpus = nodeset.shape.gpus, .memory_mib = size.memory_mib},
       .hour = node_hour(prices, nodeset.machine, market_of(nodeset.machine)),
       .spare_nodes = partition.spare_nodes,
       .idle_time = is_slurms_to_release ? idle_time_in(partition, scheduling) : std::nullopt,
       .is_for_one_job = is_slurms_to_release && partition.powers_down_on_idle});
  estate.pool_of.insert(estate.pool_of.end(), range.count, number);
}

}  // namespace

Estate estate_of(const Spec& spec, const Prices& prices) {
  const Scheduling& scheduling = spec.scheduling;
  Estate estate{.by_memory = scheduling.by_memory, .fast_start = scheduling.fast_start};
  std::map<std::string, int> pool_by_hostlist;
  for (const auto& partition : scheduling.partitions) {
    estate.queues.push_back(
        {.name = partition.name, .is_default = partition.is_default, .exclusive = partition.exclusive});
    for (const auto& nodeset : partition.nodesets) {
      for (const NodeRange* range : {&nodeset.static_nodes, &nodeset.dynamic_nodes}) {
        if (range->count == 0) continue;
        pool_by_hostlist[hostlist_in(*range)] = static_cast<int>(estate.pools.size());
        add_pool(estate, partition, nodeset, *range, scheduling, prices);
      }
    }
  }
  for (std::size_t i = 0; i < estate.queues.size(); ++i) {
    std::vector<int>& pools = estate.queues[i].pools;
    for (const auto& hostlist : scheduling.partitions[i].borrowed) pools.push_back(pool_by_hostlist.at(hostlist));
    std::ranges::sort(pools, {}, [&](int pool) { return std::pair(estate.pools[pool].weight, pool); });
  }
  if (std::ranges::all_of(estate.pools, [](const Pool& pool) { return pool.hour.compute.is_whole(); }))
    estate.caps = spec.caps;
  return estate;
}

std::vector<Finding> unmodelled_settings(const Spec& spec, const Estate& estate) {
  std::set<std::string> keys;
  const auto add = [&](const SlurmSettings& settings) {
    for (const auto& setting : settings) {
      if (std::ranges::none_of(modelled_keys, [&](auto key) { return equal_ignoring_case(key, setting.key); }))
        keys.insert(setting.key);
    }
  };
  std::ranges::for_each(spec.scheduling.settings, add);
  for (const auto& partition : spec.scheduling.partitions) {
    add(partition.settings);
    for (const auto& nodeset : partition.nodesets) add(nodeset.settings);
  }
  if (!spec.scheduling.included.source.empty()) keys.insert("those in " + spec.scheduling.included.source);
  std::vector<Finding> findings;
  const auto note = [&](std::string message, std::string fix) {
    findings.push_back({"not_modelled", Severity::note, std::move(message), std::move(fix)});
  };
  if (!keys.empty())
    note(fmt::format("the replay does without these Slurm settings: {}", fmt::join(keys, ", ")),
         "if one of them orders or limits jobs, expect other waits on the real cluster");
  if (!spec.fallback_queues.empty())
    note(fmt::format("Spot never runs out in a replay, so {} never falls back to on-demand",
                     fmt::join(spec.fallback_queues, " or ")),
         "for the most that it can cost, replay the file with on-demand instances");
  if (estate.caps != spec.caps)
    findings.push_back({"not_modelled", Severity::warning,
                        "the replay does without the cap on spend, as a node's price is unknown",
                        "give it in a price file, with --prices"});
  return findings;
}

}  // namespace neap::replay
