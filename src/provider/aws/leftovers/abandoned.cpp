#include "provider/aws/leftovers/abandoned.h"

#include <algorithm>

namespace neap::provider::aws {

std::string cluster_of_log_group(std::string_view name) {
  constexpr std::string_view prefix = "/aws/parallelcluster/";
  constexpr std::size_t stamp = 12;
  const std::size_t dash = name.rfind('-');
  if (!name.starts_with(prefix) || dash == std::string_view::npos || name.size() != dash + 1 + stamp ||
      name.find_first_not_of("0123456789", dash + 1) != std::string_view::npos)
    return "";
  return std::string(name.substr(prefix.size(), dash - prefix.size()));
}

std::vector<std::string> take_borrowed(std::vector<Found>& found, const Living& living) {
  std::vector<std::string> ids;
  for (const Found& each : found) {
    if ((each.id.starts_with("vol-") || each.id.starts_with("fs-")) && living.settings.contains(each.id))
      ids.push_back(each.id);
  }
  std::erase_if(found, [&](const Found& each) {
    return std::ranges::count(ids, each.id) > 0 || (!ids.empty() && each.nature == Nature::foundation);
  });
  return ids;
}

Result<std::vector<Found>> abandoned_by(const std::string& cluster, std::span<const Trace> traces,
                                        const Living& living) {
  const auto alive = [&](std::string_view sign) {
    return fail("live", fmt::format("ParallelCluster's cluster {} exists: {}", cluster, sign),
                "delete it with ParallelCluster's own pcluster delete-cluster first");
  };
  std::vector<const Trace*> own;
  std::set<std::string> ids;
  for (const Trace& trace : traces) {
    if (trace.cluster != cluster) continue;
    own.push_back(&trace);
    ids.insert(trace.found.id);
  }
  if (own.empty()) return std::vector<Found>{};
  // The second is ParallelCluster 2's name for it.
  for (const std::string& name : {cluster, "parallelcluster-" + cluster}) {
    if (living.stacks.contains(name)) return alive(fmt::format("its stack is {}", living.stacks.at(name)));
  }
  std::vector<Found> abandoned;
  for (const Trace* trace : own) {
    if (trace->is_head) return alive(fmt::format("its head node is {}", trace->found.id));
    // Retained storage often lives on in another cluster.
    const bool is_borrowed =
        living.settings.contains(trace->found.id) ||
        std::ranges::any_of(trace->holders, [&](const std::string& id) { return !ids.contains(id); });
    if (!is_borrowed) abandoned.push_back(trace->found);
  }
  return abandoned;
}

}  // namespace neap::provider::aws
