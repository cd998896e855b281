#include "fleet/hosts_table.h"

#include <algorithm>

namespace neap::fleet {
namespace {

constexpr std::size_t least_remembered = 1000;

}  // namespace

void HostsTable::set(const NodeName& node, const Address& address) {
  if (address.empty() && !entries_.contains(node)) return;
  Entry& entry = entries_[node];
  if (entry.address == address) return;
  if (latest_changes_.erase(entry.version) > 0 && entry.address.empty()) --withdrawn_;
  if (address.empty()) ++withdrawn_;
  entry = {.address = address, .version = ++cursor_.version};
  latest_changes_.emplace(entry.version, node);
  // By then the whole table is the shorter message.
  if (withdrawn_ > std::max(least_remembered, entries_.size() - withdrawn_)) forget_withdrawn();
}

void HostsTable::forget_withdrawn() {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.address.empty(); });
  std::erase_if(latest_changes_, [&](const auto& change) { return !entries_.contains(change.second); });
  withdrawn_ = 0;
  forgotten_ = cursor_.version;
}

bool HostsTable::can_continue(const HostsCursor& cursor) const {
  return cursor.epoch == cursor_.epoch && cursor.version >= forgotten_ && cursor.version <= cursor_.version;
}

HostsDelta HostsTable::since(const HostsCursor& cursor) const {
  HostsDelta delta{.reaches = cursor_, .complete = !can_continue(cursor)};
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
