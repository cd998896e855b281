#include "fleet/fit.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "spec/nodes.h"

namespace neap::fleet {
namespace {

// Of "a&b", "a|b" or "[a*2&b]". An expression with both kinds of operator is given the benefit of the doubt.
bool may_satisfy(const std::set<std::string>& features, std::string expression) {
  const bool needs_all = !expression.contains('|');
  std::ranges::replace_if(expression, [](char c) { return std::string_view("&|,[]()").contains(c); }, ' ');
  const auto names = words_of(expression);
  const auto is_there = [&](std::string_view name) { return features.contains(std::string(split(name, '*')[0])); };
  return needs_all ? std::ranges::all_of(names, is_there) : std::ranges::any_of(names, is_there);
}

std::optional<std::string> misfit_in(const slurm::Job& job, const Partition& partition) {
  if (!partition.borrowed.empty()) return std::nullopt;
  std::set<NodeName> nodes;
  std::set<std::string> features;
  bool has_the_cpus = false;
  for (const auto& nodeset : partition.nodesets) {
    for (const NodeRange* range : {&nodeset.static_nodes, &nodeset.dynamic_nodes}) {
      for (auto& name : names_in(*range)) nodes.insert(std::move(name));
      if (range->count > 0) features.insert(range->features.begin(), range->features.end());
    }
    if (nodeset.shape.gpus > 0) features.insert("gpu");
    for (const auto& [key, value] : nodeset.settings) {
      for (const auto name :
           lower_case(key).starts_with("feature") ? split(value, ',') : std::vector<std::string_view>{})
        features.emplace(name);
    }
    // With a size of the user's own, only Slurm can tell.
    const int cpus = nodeset.shape.vcpus / (nodeset.multithreading ? 1 : nodeset.shape.threads_per_core);
    has_the_cpus |= cpus >= job.cpus_per_node || std::ssize(sizing_of(nodeset)) > (nodeset.multithreading ? 0 : 1);
  }
  for (const auto& node : job.required_nodes) {
    if (!nodes.contains(node)) return fmt::format("it asks for {}, which its queue does not have", node);
  }
  if (job.node_count > std::ssize(nodes))
    return fmt::format("it needs {}, and its queue has {}", counted(job.node_count, "node"), nodes.size());
  if (!has_the_cpus)
    return fmt::format("it needs {} on one node, and no node of its queue has as many",
                       counted(job.cpus_per_node, "CPU"));
  if (!may_satisfy(features, job.features))
    return fmt::format("no node of its queue has the features {}", job.features);
  return std::nullopt;
}

}  // namespace

bool has_queue(const Spec& spec, const std::string& name) {
  return std::ranges::count(spec.scheduling.partitions, name, &Partition::name) > 0;
}

std::optional<std::string> misfit_of(const slurm::Job& job, const Spec& spec) {
  std::optional<std::string> misfit;
  for (const auto& name : job.partitions) {
    const auto partition = std::ranges::find(spec.scheduling.partitions, name, &Partition::name);
    if (partition == spec.scheduling.partitions.end()) return std::nullopt;
    misfit = misfit_in(job, *partition);
    if (!misfit) return std::nullopt;
  }
  return misfit;
}

}  // namespace neap::fleet
