#include "fleet/hosts_table.h"

#include <algorithm>

namespace neap::fleet {

void HostsTable::set(const NodeName& node, const Address& address) {
  Entry& entry = entries_[node];
  if (entry.address == address) return;
  latest_changes_.erase(entry.version);
  entry = {.address = address, .version = ++cursor_.version};
  latest_changes_.emplace(entry.version, node);
}

HostsDelta HostsTable::since(const HostsCursor& cursor) const {
  HostsDelta delta{.reaches = cursor_, .complete = cursor.epoch != cursor_.epoch};
  for (auto change = latest_changes_.upper_bound(delta.complete ? 0 : cursor.version); change != latest_changes_.end();
       ++change) {
    const Address& address = entries_.at(change->second).address;
    if (!delta.complete || !address.empty()) delta.addresses.emplace(change->second, address);
  }
  return delta;
}

HostsCursor HostsTable::cursor_for(std::span<const NodeName> nodes) const {
  HostsCursor needed{.epoch = cursor_.epoch};
  for (const auto& node : nodes) {
    if (const auto entry = entries_.find(node); entry != entries_.end())
      needed.version = std::max(needed.version, entry->second.version);
  }
  return needed;
}

bool has_reached(const HostsCursor& cursor, const HostsCursor& needed) {
  return cursor.epoch == needed.epoch && cursor.version >= needed.version;
}

}  // namespace neap::fleet
