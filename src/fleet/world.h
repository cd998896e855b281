#pragma once

// All that the controller knows at one moment.

#include "fleet/budget.h"
#include "fleet/condition.h"
#include "fleet/ledger.h"
#include "provider/instances.h"

namespace neap::fleet {

// How long a node has been waiting. A restarted controller counts from its own start.
struct Spell {
  Condition condition = Condition::off;
  Time since;
  Time stale_since;  // if set, its agent has lacked its configuration since then
};

struct World {
  Time now;
  Ledger ledger;
  std::map<InstanceId, AgentState> agents;
  std::map<InstanceId, Duration> silences;
  std::map<InstanceId, std::string> consoles;
  std::map<NodeName, Spell> spells;
  std::map<GroupName, Error> closures;  // of groups that the provider has no place for, or the caps no money
  Budget budget;
  std::optional<Error> full_disk;
  Time updated;                     // when this controller last saw the operator's wishes change
  bool layout_is_unserved = false;  // the agenda does not have the ledger's latest yet
  // Absent when they could not be read, or were not needed.
  std::optional<slurm::NodeReports> slurm;
  std::optional<std::vector<slurm::Job>> jobs;
  std::optional<std::map<InstanceId, provider::Instance>> instances;
};

}  // namespace neap::fleet
