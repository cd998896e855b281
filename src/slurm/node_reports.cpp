#include "slurm/node_reports.h"

#include <algorithm>

namespace neap::slurm {

std::size_t NodeReports::slot_of(const NodeName& name) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = std::hash<NodeName>()(name) & mask;
  while (slots_[slot] != 0 && entries_[slots_[slot] - 1].first != name) slot = (slot + 1) & mask;
  return slot;
}

void NodeReports::grow() {
  slots_.assign(std::max<std::size_t>(32, 4 * slots_.size()), 0);
  entries_.reserve(slots_.size() / 2);
  std::uint32_t position = 0;
  for (const auto& [name, report] : entries_) slots_[slot_of(name)] = ++position;
}

NodeReport& NodeReports::operator[](NodeName name) {
  if (2 * entries_.size() >= slots_.size() && find(name) == end()) grow();
  std::uint32_t& position = slots_[slot_of(name)];
  if (position == 0) {
    entries_.emplace_back(std::move(name), NodeReport{});
    position = static_cast<std::uint32_t>(entries_.size());
  }
  return entries_[position - 1].second;
}

NodeReports::Entries::const_iterator NodeReports::find(const NodeName& name) const {
  const std::uint32_t position = slots_.empty() ? 0 : slots_[slot_of(name)];
  return position == 0 ? end() : begin() + (position - 1);
}

}  // namespace neap::slurm
