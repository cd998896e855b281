#include "formats/node_names.h"

#include <algorithm>

#include "base/text.h"

namespace neap::formats {
namespace {

// Every prefix ends in a dash and only digits follow it, so two names are equal only if their prefixes are,
// and none is the head node's.
void check_host_names(std::span<const NodeGroup> groups, Report& report) {
  std::map<std::string, const NodeGroup*> by_prefix;
  for (const NodeGroup& group : groups) {
    if (group.count == 0) continue;
    const Position position = group.name_position;
    const auto last = group.prefix + group.last_number;
    if (last.size() > longest_host_name) {
      report.error(
          position,
          {"bad_name",
           fmt::format("the host name {} has {} bytes; the limit is {}", excerpt(last), last.size(), longest_host_name),
           fmt::format("shorten the names in it by {}", counted(last.size() - longest_host_name, "character"))});
    }
    if (const auto [first, is_new] = by_prefix.emplace(lower_case(group.prefix), &group); !is_new) {
      report.error(position, {"name_collision",
                              fmt::format("{} and {} would both have a node named {}1", first->second->owner,
                                          group.owner, excerpt(group.prefix)),
                              "rename one of them"});
    }
  }
}

void check_total(std::span<const NodeGroup> groups, Report& report) {
  std::int64_t total = 0;
  for (const NodeGroup& group : groups) total += group.count;
  if (total <= most_nodes) return;
  report.error(std::ranges::max_element(groups, {}, &NodeGroup::count)->count_position,
               {"too_many_nodes", fmt::format("the cluster has {} nodes; the limit is {}", total, most_nodes),
                "lower this count, which is the largest, or split the cluster"});
}

}  // namespace

void check_node_names(std::span<const NodeGroup> groups, Report& report) {
  check_host_names(groups, report);
  check_total(groups, report);
}

}  // namespace neap::formats
