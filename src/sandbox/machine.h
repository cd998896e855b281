#pragma once

// A machine made of namespaces: its own root, processes, host name and address.

#include <map>
#include <string>
#include <vector>

#include "sandbox/image.h"
#include "sandbox/mounts.h"
#include "sandbox/network.h"

namespace neap::sandbox {

struct Bind {
  Path source;
  Path target;  // absolute, as the machine sees it
  Mode mode = Mode::read_only;
};

struct Machine {
  Path disk;  // a directory for all that it writes; another boot from it finds that again
  HostNumber number;
  std::vector<Path> private_directories;  // root's alone; made before the binds
  std::vector<Bind> binds;
  std::map<Path, std::string> files;
  std::vector<std::string> init;
  int console = -1;
  bool shares_network = false;  // it is in the caller's network namespace; all of one boot or none
};

// The first process of each machine, in order. They go on booting; one that cannot says why on its console and ends.
// Needs a process with one thread that is root of a user namespace, and has made the bridge.
Result<std::vector<pid_t>> boot(std::span<const Layer> image, std::span<const Machine> machines);

}  // namespace neap::sandbox
