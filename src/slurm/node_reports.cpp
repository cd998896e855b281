#include "slurm/node_reports.h"

#include <algorithm>
#include <utility>

namespace neap::slurm {
namespace {

std::uint32_t hash_of(const NodeName& name) { return static_cast<std::uint32_t>(std::hash<NodeName>()(name)); }

}  // namespace

std::size_t NodeReports::index_of(const NodeName& name, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
    const Slot& slot = slots_[index];
    if (slot.position == 0 || (slot.hash == hash && entries_[slot.position - 1].first == name)) return index;
  }
}

void NodeReports::grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(32, 4 * slots_.size())))) {
    if (slot.position != 0) slots_[index_of(entries_[slot.position - 1].first, slot.hash)] = slot;
  }
  entries_.reserve(slots_.size() / 2);
}

NodeReport& NodeReports::operator[](NodeName name) {
  if (2 * entries_.size() >= slots_.size() && find(name) == end()) grow();
  const std::uint32_t hash = hash_of(name);
  Slot& slot = slots_[index_of(name, hash)];
  if (slot.position == 0) {
    entries_.emplace_back(std::move(name), NodeReport{});
    slot = {.hash = hash, .position = static_cast<std::uint32_t>(entries_.size())};
  }
  return entries_[slot.position - 1].second;
}

NodeReports::Entries::const_iterator NodeReports::find(const NodeName& name) const {
  const std::uint32_t position = slots_.empty() ? 0 : slots_[index_of(name, hash_of(name))].position;
  return position == 0 ? end() : begin() + (position - 1);
}

}  // namespace neap::slurm
