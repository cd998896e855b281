#include "formats/parallelcluster/node_rules.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/parallelcluster/names.h"
#include "formats/parallelcluster/unknown_key.h"
#include "formats/parallelcluster/values.h"

namespace neap::formats::parallelcluster {
namespace {

constexpr std::size_t longest_host_name = 63;
constexpr std::size_t parallelcluster_most_queues = 50;
constexpr std::size_t parallelcluster_most_resources = 50;
constexpr std::size_t parallelcluster_most_pools = 10;

// The nodes <prefix>1 to <prefix><count>.
struct Group {
  std::string prefix;
  std::int64_t count = 0;
  Setting owner;
  Position count_position;
};

void require_items(const Setting& section, std::string_view name, Error error, Report& report) {
  if (!section.is_set() || value_error(section) || is_misspelt_in(section, name)) return;
  const Setting list = section[name];
  if (!list.is_set() || (!value_error(list) && list.items().empty())) report.error(list.position(), std::move(error));
}

void warn_if_more_than(std::size_t most, const std::vector<Setting>& items, std::string_view noun, Report& report) {
  if (items.size() <= most) return;
  report.warning(items[most].position(),
                 parallelcluster_limit(fmt::format("the cluster has {}", counted(items.size(), noun)),
                                       fmt::format("keep to {}", most)));
}

void check_memory(const Setting& memory, Report& report) {
  if (memory.integer().value_or(1) >= 1) return;
  report.error(memory.value_position(), {"bad_value", fmt::format("{} leaves jobs no memory", memory.path()),
                                         "write the MiB that jobs may use, or remove the key"});
}

void check_resource(const std::optional<std::string>& queue_name, const Setting& resource, std::vector<Group>& groups,
                    Report& report) {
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
    groups.push_back({static_prefix(*queue_name, *name), *least, resource, min_count.value_position()});
    groups.push_back({dynamic_prefix(*queue_name, *name), *most - *least, resource, max_count.value_position()});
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

void check_queues(const Setting& scheduling, std::vector<Group>& groups, Report& report) {
  require_items(scheduling, "SlurmQueues",
                {"no_queues", "the cluster has no queue", "list at least one under Scheduling.SlurmQueues"}, report);
  const auto queues = with_distinct_names(scheduling["SlurmQueues"].items(), report);
  std::vector<Setting> all_resources;
  for (const Setting& queue : queues) {
    const auto name = checked_queue_name(queue, report);
    require_items(queue, "ComputeResources",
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

void check_pools(const Setting& list, std::vector<Group>& groups, Report& report) {
  const auto pools = with_distinct_names(list.items(), report);
  for (const Setting& pool : pools) {
    const auto name = checked_name(pool, report);
    const auto count = pool["Count"].integer();
    if (name && count) groups.push_back({*name + "-", *count, pool, pool["Count"].value_position()});
  }
  warn_if_more_than(parallelcluster_most_pools, pools, "login pool", report);
}

// Every prefix ends in a dash and only digits follow it, so two names are equal only if their prefixes are,
// and none is the head node's.
void check_host_names(const std::vector<Group>& groups, Report& report) {
  std::map<std::string, const Group*> by_prefix;
  for (const Group& group : groups) {
    if (group.count == 0) continue;
    const Position position = group.owner["Name"].value_position();
    const auto last = fmt::format("{}{}", group.prefix, group.count);
    if (last.size() > longest_host_name) {
      report.error(
          position,
          {"bad_name",
           fmt::format("the host name {} has {} bytes; the limit is {}", excerpt(last), last.size(), longest_host_name),
           fmt::format("shorten the names in it by {}", counted(last.size() - longest_host_name, "character"))});
    }
    if (const auto [first, is_new] = by_prefix.emplace(lower_case(group.prefix), &group); !is_new) {
      report.error(position, {"name_collision",
                              fmt::format("{} and {} would both have a node named {}1", first->second->owner.path(),
                                          group.owner.path(), excerpt(group.prefix)),
                              "rename one of them"});
    }
  }
}

void check_total(const std::vector<Group>& groups, Report& report) {
  std::int64_t total = 0;
  for (const Group& group : groups) total += group.count;
  if (total <= most_nodes) return;
  report.error(std::ranges::max_element(groups, {}, &Group::count)->count_position,
               {"too_many_nodes", fmt::format("the cluster has {} nodes; the limit is {}", total, most_nodes),
                "lower this count, which is the largest, or split the cluster"});
}

}  // namespace

void check_nodes(const Setting& file, Report& report) {
  std::vector<Group> groups;
  check_queues(file["Scheduling"], groups, report);
  check_pools(file["LoginNodes"]["Pools"], groups, report);
  check_host_names(groups, report);
  check_total(groups, report);
}

}  // namespace neap::formats::parallelcluster
