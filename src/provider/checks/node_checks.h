#pragma once

// Whether a machine can be the node that a cluster wants.

#include "provider/checks/node_facts.h"
#include "provider/node_environment.h"

namespace neap::provider {

struct NodeNeeds {
  std::vector<Share> shares;
  bool efa = false;
  int gpus = 0;
  bool counts_hardware = false;  // else only the image is judged
  int cpus = 0;                  // these three as Slurm is told
  int cores = 0;
  int memory_mib = 0;
  std::string instance_type;
};

NodeNeeds needs_of(const NodeConfig& config, std::vector<Share> shares, const Traits& traits);

// Each error has a code of its own: no_kernel_module, no_client_tools, client_mismatch, no_efa_device,
// gpu_driver_failed, too_few_gpus, too_few_cpus or too_little_memory.
std::vector<Error> judge_client(const Share& share, const Drivers& drivers);
std::vector<Error> judge_machine(const NodeNeeds& needs, const Drivers& drivers, const Hardware& hardware);
// None if the running kernel has it. `user` is what needs it: "/scratch", "EFA".
std::optional<Error> judge_module(const std::string& module, std::string_view user, const Drivers& drivers);

// The same of this machine.
std::vector<Error> check_client(const Share& share);
std::vector<Error> check_machine(const NodeNeeds& needs);
std::vector<Error> check_node(const NodeNeeds& needs);

// One failure that says all of them, with the first one's code.
Result<> as_one(const std::vector<Error>& errors);

}  // namespace neap::provider
