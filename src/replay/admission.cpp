#include "replay/admission.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "replay/purse.h"
#include "replay/tally.h"

namespace neap::replay {
namespace {

constexpr Remark moved{.code = "other_queue",
                       .noun = "job",
                       .what = "sent to the first queue that fits, for naming one that the file lacks",
                       .fix = "to choose, give the file's queues the names of the trace's partitions"};
constexpr Remark too_large{.code = "job_fits_no_queue",
                           .severity = Severity::warning,
                           .noun = "job",
                           .what = "left out for fitting no queue",
                           .fix = "give the file more nodes, or larger ones"};

constexpr Remark too_dear{.code = "job_passes_cap",
                          .severity = Severity::warning,
                          .noun = "job",
                          .what = "left out for needing more nodes than the cap on spend ever allows",
                          .fix = "raise Neap.SpendCap"};

std::int64_t divide_up(std::int64_t all, std::int64_t parts) { return (all + parts - 1) / parts; }

Need spread_over(std::int64_t nodes, const Demand& demand, const Queue& queue) {
  return {.nodes = static_cast<int>(std::min<std::int64_t>(nodes, std::numeric_limits<int>::max())),
          .each = {.cpus = static_cast<int>(divide_up(std::max(demand.cpus, 1), nodes)),
                   .gpus = static_cast<int>(divide_up(demand.gpus, nodes)),
                   .memory_mib = divide_up(demand.memory_mib, nodes)},
          .exclusive = queue.exclusive || demand.cpus == 0};
}

std::int64_t fewest_nodes(const Demand& demand, const Room& size) {
  return std::max({divide_up(demand.cpus, size.cpus), divide_up(demand.gpus, std::max(size.gpus, 1)),
                   divide_up(demand.memory_mib, std::max<std::int64_t>(size.memory_mib, 1))});
}

std::optional<Need> need_in(const Queue& queue, const Demand& demand, const Estate& estate) {
  std::optional<Need> best;
  for (const int sized_like : queue.pools) {
    const std::int64_t nodes = demand.nodes > 0 ? demand.nodes : fewest_nodes(demand, estate.pools[sized_like].size);
    const Need need = spread_over(nodes, demand, queue);
    int able = 0;
    for (const int pool : queue.pools) able += estate.pools[pool].size.holds(need.each) ? estate.pools[pool].count : 0;
    if (able >= need.nodes && (!best || need.nodes < best->nodes)) best = need;
  }
  return best;
}

// On a cluster that has only its static nodes, at the start of a month.
bool is_affordable(const Task& task, const Estate& estate) {
  Purse purse(estate.caps);
  for (const Pool& pool : estate.pools) purse.add_rate(pool.is_static ? pool.count * pool.hour.compute.known : 0);
  int missing = task.need.nodes;
  for (const bool is_static : {true, false}) {
    for (const int number : estate.queues[task.queue].pools) {
      const Pool& pool = estate.pools[number];
      if (pool.is_static != is_static || !pool.size.holds(task.need.each)) continue;
      const int taken = std::min(missing, pool.count);
      if (!is_static) purse.add_rate(taken * pool.hour.compute.known);
      missing -= taken;
    }
  }
  return purse.room() >= 0;
}

std::string describe(const Job& job, const Demand& demand) {
  std::vector<std::string> parts;
  if (demand.cpus > 0) parts.push_back(counted(demand.cpus, "CPU"));
  if (demand.gpus > 0) parts.push_back(counted(demand.gpus, "GPU"));
  if (demand.memory_mib > 0) parts.push_back(fmt::format("{} MiB", demand.memory_mib));
  const std::string nodes = demand.nodes == 0 ? "" : (parts.empty() ? "" : " on ") + counted(demand.nodes, "node");
  return fmt::format("job {} needs {}{}", job.id, fmt::join(parts, " and "), nodes);
}

}  // namespace

Admitted admit(const Trace& trace, const Estate& estate) {
  std::map<std::string_view, int> by_name;
  std::vector<int> all;
  for (const Queue& queue : estate.queues) {
    const int number = by_name[queue.name] = static_cast<int>(all.size());
    all.insert(queue.is_default ? all.begin() : all.end(), number);
  }
  Admitted admitted;
  Tally tally(trace.path);
  for (const Job& job : trace.jobs) {
    Demand demand = job.demand;
    if (!estate.by_memory) demand.memory_mib = 0;
    std::vector<int> named;
    for (const auto name : split(job.queue, ',')) {
      if (const auto found = by_name.find(name); found != by_name.end()) named.push_back(found->second);
    }
    std::optional<Task> task;
    for (const int queue : named.empty() ? all : named) {
      if (const auto need = need_in(estate.queues[queue], demand, estate)) task = {&job, queue, *need};
      if (task) break;
    }
    if (!task) {
      tally.add(too_large, job.line, describe(job, demand) + (named.empty() ? "" : " in " + job.queue));
      continue;
    }
    if (estate.caps != Caps{} && !is_affordable(*task, estate)) {
      tally.add(too_dear, job.line, describe(job, demand));
      continue;
    }
    if (named.empty() && !job.queue.empty()) tally.add(moved, job.line, job.queue);
    admitted.tasks.push_back(*task);
  }
  admitted.findings = tally.findings();
  return admitted;
}

}  // namespace neap::replay
