#pragma once

#include <cstdint>
#include <vector>

#include "slurm/node_state.h"
#include "spec/spec.h"

namespace neap::slurm {

struct NodeReport {
  NodeState state;
  std::string reason;
  bool operator==(const NodeReport&) const = default;
};

// A map in one block, in the order of insertion. The controller fills and reads one in every pass, both times in
// Slurm's order; at 50,000 nodes, chasing std::unordered_map's pointers took half of its time.
class NodeReports {
 public:
  using key_type = NodeName;
  using mapped_type = NodeReport;
  using Entries = std::vector<std::pair<NodeName, NodeReport>>;

  // Adds the name if it is new, which ends the life of all references and iterators.
  NodeReport& operator[](NodeName name);
  Entries::const_iterator find(const NodeName& name) const;
  Entries::const_iterator begin() const { return entries_.begin(); }
  Entries::const_iterator end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }

 private:
  struct Slot {
    std::uint32_t hash = 0;      // so that a search reads no entry but its own
    std::uint32_t position = 0;  // in entries_, from 1; else the slot is free
  };

  // Of the slot that has the name, or of the free one that would.
  std::size_t index_of(const NodeName& name, std::uint32_t hash) const;
  void grow();

  Entries entries_;
  std::vector<Slot> slots_;  // its size is a power of two, and at least half of it is free
};

}  // namespace neap::slurm
