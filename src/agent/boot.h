#pragma once

// What the steps of one boot share. Every step can be repeated.

#include <span>

#include "agent/journal.h"
#include "provider/node_environment.h"
#include "slurm/installation.h"

namespace neap::agent {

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
  Assignment assignment;

  const NodeConfig& config() const { return assignment.config; }
};

// machine_steps.cpp
Result<> check_image(Boot& boot);
Result<> set_host_name(Boot& boot);
Result<> mount_storage(Boot& boot);
Result<> set_up_user(Boot& boot);
Result<> start_sshd(Boot& boot);

// slurm_steps.cpp
Result<> start_munge(Boot& boot);
Result<> configure_slurm(Boot& boot);
Result<> start_slurmctld(Boot& boot);
Result<> start_slurmd(Boot& boot);

// actions.cpp. They run once in an instance's life, not at every boot.
Result<> run_actions(Boot& boot, std::string_view name, std::span<const Script> scripts);

}  // namespace neap::agent
