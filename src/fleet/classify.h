#pragma once

// One total function from all that is known of a node to its condition.

#include <span>

#include "fleet/node.h"

namespace neap::fleet {

Condition classify(const Node& node);

// The longest that a node may stay in a passing condition, where nothing else bounds it.
std::optional<Duration> deadline_of(Condition condition, const Node& node);

// Every node of the agenda, and every other that the ledger has. The result points into both arguments.
std::vector<Assessed> assess(const World& world, const Agenda& agenda);

// For the next pass.
std::map<NodeName, Spell> spells_after(std::span<const Assessed> nodes, const Budget& budget = {});

// Other nodes need its /home and its slurmctld.
bool head_is_ready(const World& world);
const AgentState* head_agent(const World& world);

}  // namespace neap::fleet
