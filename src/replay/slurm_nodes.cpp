#include "replay/slurm_nodes.h"

namespace neap::replay {

SlurmNodes::SlurmNodes(const Estate& estate) : estate_(estate), nodes_(estate.pool_of.size()) {
  for (const Pool& pool : estate.pools) {
    for (auto& by_pool : vacancies_) by_pool.emplace_back(pool.count);
    for (int i = 0; i < pool.count; ++i) change(pool.first_node + i, [&](SlurmNode& node) { node.free = pool.size; });
  }
}

void SlurmNodes::reindex(int node, Power before) {
  const SlurmNode& state = nodes_[node];
  const int pool = estate_.pool_of[node];
  const int place = node - estate_.pools[pool].first_node;
  if (before != state.power) vacancies_[std::to_underlying(before)][pool].set(place, {});
  vacancies_[std::to_underlying(state.power)][pool].set(place, state.reason.empty() ? state.free : Room{});
}

std::vector<int> SlurmNodes::find(const Queue& queue, const Need& need, const std::vector<bool>* shunned,
                                  Power least) const {
  std::vector<int> found;
  for (int power = 0; power <= std::to_underlying(least); ++power) {
    for (const int number : queue.pools) {
      const Pool& pool = estate_.pools[number];
      const auto take = [&](int place) {
        if (shunned == nullptr || !(*shunned)[pool.first_node + place]) found.push_back(pool.first_node + place);
        return std::ssize(found) < need.nodes;
      };
      if (pool.size.holds(need.each) && !vacancies_[power][number].each_holding(need.taken_of(pool), take))
        return found;
    }
  }
  return found;
}

std::int64_t SlurmNodes::free_cpus(const Queue& queue) const {
  std::int64_t cpus = 0;
  for (const Power power : {Power::up, Power::starting, Power::off}) {
    for (const int pool : queue.pools) cpus += vacancies_[std::to_underlying(power)][pool].cpus();
  }
  return cpus;
}

}  // namespace neap::replay
