#pragma once

// What the controller keeps on the state volume.

#include <map>
#include <optional>

#include "protocol/store_documents.h"
#include "slurm/listings.h"
#include "spec/layout.h"

namespace neap::fleet {

// A node's claim on an instance, from launch until the instance is known to be gone.
struct Binding {
  NodeName node;
  InstanceId instance;
  Time since;
  std::string config;     // the digest that it was launched for
  Address address;        // as the provider last listed it
  std::string key;        // the fingerprint that it enrolled with
  bool joined = false;    // it has been in service
  bool released = false;  // it is to be terminated
  std::string machine;    // the digest of its fixed part; none if its agent is too old to take updates
  GroupName group;
  Role role = Role::compute;
  Duration grace{};          // of a login node, for when its pool is gone
  Time leaves;               // if set, its users or jobs have been told to go by then
  Time kept_until;           // if set, it failed to boot and is kept for debugging
  bool fell_back = false;    // it is on demand, although its group is of Spot instances
  std::optional<Cost> hour;  // at the prices of its launch, if there were any
  bool operator==(const Binding&) const = default;
};

// A node's latest failure.
struct Setback {
  NodeName node;
  Error cause;
  Time at;
  std::string config;    // the goal's `attempt`: under another one this no longer counts
  int failed_boots = 0;  // in a row, with instances lost soon after their boot
  bool operator==(const Setback&) const = default;
};

// The failures of a whole nodeset.
struct Outage {
  GroupName group;
  Error cause;
  Time at;
  std::string attempt;
  int failed_boots = 0;  // since the last good one
  int closures = 0;      // how often in a row the nodeset was taken out of service
  bool operator==(const Outage&) const = default;
};

// Recorded before a launch is asked for, and repeated until its outcome is known.
struct PendingLaunch {
  GroupName group;
  int count = 0;
  std::string token;
  int least = 0;
  std::string machine;
  bool falls_back = false;
  std::optional<Cost> hour;  // of each instance
  Time since;
  bool operator==(const PendingLaunch&) const = default;
};

// A job that loses a node through no fault of its own, and so is spared Slurm's delay.
struct Requeue {
  slurm::JobId job;
  int restarts = 0;  // before
  Time since;
  Time pending_since;
  bool spared = false;
  bool operator==(const Requeue&) const = default;
};

struct Ledger {
  std::map<NodeName, Binding> bindings;
  std::map<NodeName, Setback> setbacks;
  std::map<GroupName, Outage> outages;
  std::map<GroupName, PendingLaunch> launches;
  std::map<slurm::JobId, Requeue> requeues;
  Layout layout;
  Verdict verdict;
  std::optional<Spend> spend;
};

// Changes to the ledger, in the order in which they are written. A crash may leave any first part of them.
struct Records {
  std::optional<Spend> spend;
  std::vector<Requeue> requeues;
  std::vector<slurm::JobId> ended_requeues;
  std::vector<Outage> outages;
  std::vector<GroupName> ended_outages;
  std::optional<Verdict> verdict;
  std::vector<Setback> setbacks;
  std::vector<NodeName> forgiven;
  std::vector<Binding> bindings;
  std::vector<NodeName> unbound;
  std::vector<PendingLaunch> launches;
  std::vector<GroupName> ended_launches;
  std::optional<Layout> layout;
  bool operator==(const Records&) const = default;
};

// Told of each change before the ledger in memory has it. A failure stops the rest.
template <class Disk>
Result<> apply(const Records& records, Ledger& ledger, Disk& disk) {
  const auto put = [&](const auto& all, auto& into, auto key) -> Result<> {
    for (const auto& record : all) {
      NEAP_TRY(disk.save(record));
      into[record.*key] = record;
    }
    return {};
  };
  const auto drop = [&](const auto& keys, auto& from) -> Result<> {
    for (const auto& key : keys) {
      const auto found = from.find(key);
      if (found == from.end()) continue;
      NEAP_TRY(disk.drop(found->second));
      from.erase(found);
    }
    return {};
  };
  const auto set = [&](const auto& record, auto& into) -> Result<> {
    if (!record) return {};
    NEAP_TRY(disk.save(*record));
    into = *record;
    return {};
  };
  NEAP_TRY(set(records.spend, ledger.spend));
  NEAP_TRY(put(records.requeues, ledger.requeues, &Requeue::job));
  NEAP_TRY(drop(records.ended_requeues, ledger.requeues));
  NEAP_TRY(put(records.outages, ledger.outages, &Outage::group));
  NEAP_TRY(drop(records.ended_outages, ledger.outages));
  NEAP_TRY(set(records.verdict, ledger.verdict));
  NEAP_TRY(put(records.setbacks, ledger.setbacks, &Setback::node));
  NEAP_TRY(drop(records.forgiven, ledger.setbacks));
  NEAP_TRY(put(records.bindings, ledger.bindings, &Binding::node));
  NEAP_TRY(drop(records.unbound, ledger.bindings));
  NEAP_TRY(put(records.launches, ledger.launches, &PendingLaunch::group));
  NEAP_TRY(drop(records.ended_launches, ledger.launches));
  return set(records.layout, ledger.layout);
}

template <class Map>
const typename Map::mapped_type* find_in(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace neap::fleet
