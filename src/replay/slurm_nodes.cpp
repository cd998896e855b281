#include "replay/slurm_nodes.h"

namespace neap::replay {

SlurmNodes::SlurmNodes(const Estate& estate, Purse& purse)
    : estate_(estate), purse_(purse), nodes_(estate.pool_of.size()) {
  for (const Pool& pool : estate.pools) {
    for (auto& by_pool : vacancies_) by_pool.emplace_back(pool.count);
    for (int i = 0; i < pool.count; ++i) change(pool.first_node + i, [&](SlurmNode& node) { node.free = pool.size; });
  }
}

void SlurmNodes::reindex(int node, Power before) {
  SlurmNode& state = nodes_[node];
  const int pool = estate_.pool_of[node];
  const int place = node - estate_.pools[pool].first_node;
  if (before != state.power) vacancies_[std::to_underlying(before)][pool].set(place, {});
  vacancies_[std::to_underlying(state.power)][pool].set(place, state.free);
  const bool is_paid_for = state.power != Power::off || state.jobs > 0;
  if (std::exchange(state.is_paid_for, is_paid_for) != is_paid_for)
    purse_.add_rate(estate_.pools[pool].hour.compute.known * (is_paid_for ? 1 : -1));
}

std::vector<int> SlurmNodes::find(const Queue& queue, const Need& need, const std::vector<bool>* shunned,
                                  Power least) const {
  std::vector<int> found;
  if (purse_.is_spent()) return found;
  Dollars room = purse_.room();
  for (int power = 0; power <= std::to_underlying(least); ++power) {
    for (const int number : queue.pools) {
      const Pool& pool = estate_.pools[number];
      const auto take = [&](int place) {
        const int node = pool.first_node + place;
        if (shunned != nullptr && (*shunned)[node]) return true;
        if (!nodes_[node].is_paid_for) {
          if (room < pool.hour.compute.known) return false;
          room -= pool.hour.compute.known;
        }
        found.push_back(node);
        return std::ssize(found) < need.nodes;
      };
      if (pool.size.holds(need.each)) vacancies_[power][number].each_holding(need.taken_of(pool), take);
      if (std::ssize(found) == need.nodes) return found;
    }
  }
  return found;
}

void SlurmNodes::add_empty(int pool, Power power, int most, std::vector<int>& nodes) const {
  vacancies_[std::to_underlying(power)][pool].each_holding(estate_.pools[pool].size, [&](int place) {
    nodes.push_back(estate_.pools[pool].first_node + place);
    return --most > 0;
  });
}

std::int64_t SlurmNodes::free_cpus(const Queue& queue) const {
  std::int64_t cpus = 0;
  for (const Power power : {Power::up, Power::starting, Power::off}) {
    for (const int pool : queue.pools) cpus += vacancies_[std::to_underlying(power)][pool].cpus();
  }
  return cpus;
}

}  // namespace neap::replay
