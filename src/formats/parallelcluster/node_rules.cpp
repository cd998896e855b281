#include "formats/parallelcluster/node_rules.h"

#include <algorithm>

#include "base/text.h"
#include "formats/node_names.h"
#include "formats/parallelcluster/names.h"
#include "formats/parallelcluster/unknown_key.h"
#include "formats/parallelcluster/values.h"
#include "formats/yaml/parse.h"

namespace neap::formats::parallelcluster {
namespace {

constexpr std::size_t parallelcluster_most_queues = 50;
constexpr std::size_t parallelcluster_most_resources = 50;
constexpr std::size_t parallelcluster_most_pools = 10;

NodeGroup group_of(std::string prefix, std::int64_t count, const Setting& owner, const Setting& counted_by) {
  return {std::move(prefix),          count, std::to_string(count), owner.path(), owner["Name"].value_position(),
          counted_by.value_position()};
}

std::size_t weight_of(const Setting& setting) {
  const yaml::Size size = setting.is_set() ? size_of(setting.node()) : yaml::Size{};
  return size.bytes + size.values * sizeof(std::string);
}

void require_items(const Setting& section, std::string_view name, const Strays& strays, Error error, Report& report) {
  if (!section.is_set() || strays.contains(name) || value_error(section) || is_misspelt_in(section, name)) return;
  const Setting list = section[name];
  if (!list.is_set() || (!value_error(list) && list.items().empty())) report.error(list.position(), std::move(error));
}

void warn_if_more_than(std::size_t most, const std::vector<Setting>& items, std::string_view noun, Report& report) {
  if (items.size() <= most) return;
  report.warning(items[most].position(),
                 parallelcluster_limit(fmt::format("the cluster has {}", counted(items.size(), noun)),
                                       fmt::format("keep to {}", most), "MaxCount"));
}

void check_memory(const Setting& memory, Report& report) {
  if (memory.integer().value_or(1) >= 1) return;
  report.error(memory.value_position(), {"bad_value", fmt::format("{} leaves jobs no memory", memory.path()),
                                         "write the MiB that jobs may use, or remove the key"});
}

void check_resource(const std::optional<std::string>& queue_name, const Setting& resource,
                    std::vector<NodeGroup>& groups, Report& report) {
  const auto name = checked_name(resource, report);
  check_memory(resource["SchedulableMemory"], report);
  const Setting min_count = resource["MinCount"];
  const Setting max_count = resource["MaxCount"];
  const auto least = min_count.integer();
  const auto most = max_count.integer();
  if (!least || !most || is_misspelt_in(resource, "MaxCount")) return;
  if (*least > *most) {
    report.error(min_count.value_position(), {"min_above_max",
                                              fmt::format("{} is {}, above {} MaxCount of {}", min_count.path(), *least,
                                                          max_count.is_set() ? "its" : "the default", *most),
                                              fmt::format("set MaxCount to at least {}, or lower MinCount", *least)});
  } else if (queue_name && name) {
    groups.push_back(group_of(static_prefix(*queue_name, *name), *least, resource, min_count));
    groups.push_back(group_of(dynamic_prefix(*queue_name, *name), *most - *least, resource, max_count));
  }
}

std::optional<std::string> checked_queue_name(const Setting& queue, Report& report) {
  const Setting name = queue["Name"];
  if (!equal_ignoring_case(name.text().value_or(""), "default")) return checked_name(queue, report);
  report.error(name.value_position(),
               {"bad_name", "a queue cannot be named default: Slurm reads that as the settings of all partitions",
                "choose another name; the first queue is the default whatever its name"});
  return std::nullopt;
}

void check_queues(const Setting& scheduling, const Strays& strays, std::vector<NodeGroup>& groups, Report& report) {
  require_items(scheduling, "SlurmQueues", strays,
                {"no_queues", "the cluster has no queue", "list at least one under Scheduling.SlurmQueues"}, report);
  const auto queues = with_distinct_names(scheduling["SlurmQueues"].items(), report);
  std::vector<Setting> all_resources;
  for (const Setting& queue : queues) {
    const auto name = checked_queue_name(queue, report);
    require_items(queue, "ComputeResources", strays,
                  {"no_compute_resources", fmt::format("{} has no compute resource", queue.path()),
                   "list at least one under ComputeResources, with a Name and an InstanceType"},
                  report);
    for (const Setting& resource : with_distinct_names(queue["ComputeResources"].items(), report)) {
      check_resource(name, resource, groups, report);
      all_resources.push_back(resource);
    }
  }
  warn_if_more_than(parallelcluster_most_queues, queues, "queue", report);
  warn_if_more_than(parallelcluster_most_resources, all_resources, "compute resource", report);
}

void check_pools(const Setting& list, std::vector<NodeGroup>& groups, Report& report) {
  const auto pools = with_distinct_names(list.items(), report);
  for (const Setting& pool : pools) {
    const auto name = checked_name(pool, report);
    const auto count = pool["Count"].integer();
    if (name && count) groups.push_back(group_of(*name + "-", *count, pool, pool["Count"]));
  }
  warn_if_more_than(parallelcluster_most_pools, pools, "login pool", report);
}

}  // namespace

bool fits_in_memory(const Setting& file, Report& report) {
  constexpr std::size_t most_inherited = std::size_t{48} << 20;
  const Setting queues = file["Scheduling"]["SlurmQueues"];
  const Setting pools = file["LoginNodes"]["Pools"];
  const std::size_t common = weight_of(file) - weight_of(queues) - weight_of(pools) - weight_of(file["SharedStorage"]);
  std::size_t inherited = common * pools.items().size();
  for (const Setting& queue : queues.items()) {
    const Setting resources = queue["ComputeResources"];
    inherited +=
        (common + weight_of(queue) - weight_of(resources)) * std::max<std::size_t>(resources.items().size(), 1);
  }
  if (inherited <= most_inherited) return true;
  report.error(queues.position(), {"yaml_too_large",
                                   fmt::format("with what each compute resource inherits, the cluster exceeds {} MiB",
                                               most_inherited >> 20),
                                   "use fewer compute resources, or move long Args into their scripts"});
  return false;
}

void check_nodes(const Setting& file, Report& report) {
  std::vector<NodeGroup> groups;
  check_queues(file["Scheduling"], strays_in(file), groups, report);
  check_pools(file["LoginNodes"]["Pools"], groups, report);
  check_node_names(groups, report);
}

}  // namespace neap::formats::parallelcluster
