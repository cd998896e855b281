#pragma once

#include <map>
#include <span>

#include "protocol/node_messages.h"

namespace neap::fleet {

// Every node's address, kept so that an agent can be told just what has changed since it last asked.
class HostsTable {
 public:
  explicit HostsTable(std::string epoch) : cursor_{.epoch = std::move(epoch)} {}

  // An empty address withdraws the name.
  void set(const NodeName& node, const Address& address);

  const HostsCursor& cursor() const { return cursor_; }
  // Else an agent that is there gets the whole table.
  bool can_continue(const HostsCursor& cursor) const;
  HostsDelta since(const HostsCursor& cursor) const;
  // The earliest cursor that has the present address of each of `nodes`.
  HostsCursor cursor_for(std::span<const NodeName> nodes) const;

 private:
  struct Entry {
    Address address;
    std::int64_t version = 0;
  };

  void forget_withdrawn();

  HostsCursor cursor_;
  std::int64_t forgotten_ = 0;  // withdrawals up to this version may be gone
  std::size_t withdrawn_ = 0;
  std::map<NodeName, Entry> entries_;
  std::map<std::int64_t, NodeName> latest_changes_;  // one for each name
};

bool has_reached(const HostsCursor& cursor, const HostsCursor& needed);

}  // namespace neap::fleet
