#pragma once

// What the steps of one boot share. Every step can be repeated.

#include <memory>
#include <span>

#include "agent/journal.h"
#include "provider/node_environment.h"
#include "slurm/installation.h"

namespace neap::agent {

class Books;

struct Boot {
  provider::NodeEnvironment& environment;
  Journal& journal;
  BootData data;
  provider::NodeIdentity self;
  Time began;
  Deadline deadline;

  // Filled in by earlier steps for later ones.
  slurm::Installation slurm;
  slurm::Version slurm_version;
  NodeName node;
  net::PinnedServer controller;
  Assignment assignment;
  bool slurmctld_failed = false;  // to start, when this agent last started it

  // On the head, for accounting.
  std::shared_ptr<Books> books;
  bool keeps_accounts = false;  // slurmctld is told of slurmdbd
  Deadline next_introduction{0s};

  const NodeConfig& config() const { return assignment.config; }
};

// machine_steps.cpp
Result<> check_image(Boot& boot);
Result<> set_host_name(Boot& boot);
Result<> mount_storage(Boot& boot);
Result<> set_up_user(Boot& boot);
Result<> follow_user_settings(Boot& boot);
Result<> start_sshd(Boot& boot);

// check_steps.cpp
// Only says what the machine lacks, since the user's scripts may yet install it.
Result<> warn_of_lacks(Boot& boot);
Result<> check_hardware(Boot& boot);

// slurm_steps.cpp
Result<> start_munge(Boot& boot);
Result<> follow_munge_key(Boot& boot);
Result<> configure_slurm(Boot& boot);
Result<> start_slurmctld(Boot& boot);
Result<> start_slurmd(Boot& boot);
// Has the node's Slurm daemon take the configuration's scheduling in place of `before`.
Result<> reconfigure_slurm(Boot& boot, const Scheduling& before);

// slurm_state.cpp
// Refuses a Slurm that cannot read the state, and backs the state up before a newer one converts it.
Result<> prepare_slurm_state(Boot& boot);
// From here on there is no way back to the older Slurm.
Result<> confirm_slurm_state(Boot& boot);

// actions.cpp. They run once in an instance's life, or once for each `revision`, and not at every boot.
Result<> run_actions(Boot& boot, std::string_view name, std::span<const Script> scripts,
                     std::optional<int> revision = {});

}  // namespace neap::agent
