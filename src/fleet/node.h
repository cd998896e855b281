#pragma once

#include "fleet/agenda.h"
#include "fleet/world.h"
#include "slurm/reasons.h"

namespace neap::fleet {

// An agent is heard every watch_period. After this long its node gets no new jobs, and goes once it has none.
inline constexpr Duration suspect_silence = 45s;
// After this long, and if slurmd does not answer either, its jobs are requeued.
inline constexpr Duration hung_silence = 90s;
// A node whose agent has not taken a new configuration by then is replaced.
inline constexpr Duration longest_lag = 60s;

// What the world says of one node. A null pointer means that it says nothing.
struct Node {
  NodeName name;
  const Agenda* agenda = nullptr;
  const Goal* goal = nullptr;
  Time now;
  bool is_static = false;
  bool is_holdover = false;  // Slurm has it as an earlier spec did
  bool slurm_is_read = false;
  bool slurm_is_current = false;  // slurmctld has the agenda's configuration
  const slurm::NodeReport* slurm = nullptr;
  const Binding* binding = nullptr;
  const provider::Instance* instance = nullptr;
  const AgentState* agent = nullptr;
  Duration silence{};
  const Setback* setback = nullptr;  // only one that still counts
  const Outage* outage = nullptr;    // likewise
  const Spell* spell = nullptr;
  const Error* closure = nullptr;  // of its group
  const Error* cap = nullptr;      // that leaves no room for it

  Role role() const { return goal->group.role; }
  bool belongs_in_slurm() const { return role() == Role::compute && goal->purpose != Purpose::canary; }
  bool agent_is(Phase phase) const { return agent != nullptr && agent->phase == phase; }
  const Defect* defect() const { return agent != nullptr && agent->defect ? &*agent->defect : nullptr; }
  // Only the provider's word counts: an instance that a listing omits may well be running.
  bool has_ended() const { return instance != nullptr && instance->state != provider::InstanceState::running; }
  // Why the provider expects its instance to fail.
  const Error* ailment() const;
  bool is_withheld_by(slurm::Author author) const;
  bool is_an_operators() const;
  // Only a new instance can have what the spec asks for.
  bool needs_a_new_instance() const;
  // Its agent has booted, and has yet to report its present configuration and program.
  bool is_stale() const;
  Duration stale_for() const;
  bool has_missed_an_update() const;
};

struct Assessed {
  Node node;
  Condition condition = Condition::unknown;
};

}  // namespace neap::fleet
