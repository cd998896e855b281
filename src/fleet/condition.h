#pragma once

// The conditions that a node can be in, and who owns each.

#include <optional>
#include <string_view>

#include "base/clock.h"

namespace neap::fleet {

enum class Condition {
  // At rest.
  off,
  idle,
  busy,
  serving,  // a head, login or canary node
  // Passing.
  awaiting_slurm,
  booting,
  joining,  // booted; slurmd has yet to register
  rebooting,
  completing,
  unresponsive,
  draining,   // it goes when its jobs have ended
  lingering,  // it goes when its users have, or its grace has run out
  kept,       // for debugging
  // The controller's turn.
  asleep,  // a static node that Slurm has powered down
  wanted,
  barred,     // to be kept DOWN while its cause lasts
  left_down,  // by neap or Slurm, for a cause that is over
  latched,
  reusable,   // Slurm still waits for an instance that is gone
  outdated,   // to be drained; its users are to be dismissed
  reprieved,  // drained or dismissed for a cause that is over
  evicted,    // it goes now, and its jobs are requeued
  reclaimed,  // the provider has given notice
  unwanted,
  stopping,
  stopped,
  boot_failed,
  boot_timed_out,
  faulted,  // by Slurm's judgement
  lost,
  hung,
  stuck,
  // Reported, and left alone.
  held,  // by an operator
  unknown,
};

enum class Keeping {
  at_rest,
  passing,  // a deadline, a job's time limit or a recorded time ends it
  remedied,
  operators,
  unknown,
};

Keeping keeping_of(Condition condition);
// The coarser word that `status` shows.
std::string_view word_for(Condition condition);
// It has failed, and the plan gives its instance up.
bool is_failing(Condition condition);
bool is_in_service(Condition condition);
bool is_one_of(Condition condition, std::initializer_list<Condition> all);

}  // namespace neap::fleet
