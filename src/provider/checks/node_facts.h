#pragma once

// What a machine has, as far as a cluster may depend on it.

#include <map>
#include <set>

#include "base/files.h"

namespace neap::provider {

struct ModuleFacts {
  bool is_usable = false;            // by the running kernel
  std::vector<std::string> kernels;  // that have it; looked for only if it is not usable
};

struct Drivers {
  std::string kernel;
  std::map<std::string, ModuleFacts> modules;
  std::set<std::string> programs;  // of those asked for, the ones that are there
  std::string lustre_version;      // of the client; empty if it does not tell
};

struct Hardware {
  int cpus = 0;  // online
  int cores = 0;
  int memory_mib = 0;
  int efa_devices = 0;
  Result<int> gpus = 0;  // or what the driver says instead
};

Drivers read_drivers(const std::set<std::string>& modules, const std::set<std::string>& programs);
// Asking for the GPUs takes seconds, and makes their device files.
Hardware read_hardware(bool with_gpus, const Path& root = "/");

// The first word like "2.15.4" or "2.12.8_ddn3", cut to "2.15". Empty if there is none.
std::string release_in(std::string_view text);

}  // namespace neap::provider
