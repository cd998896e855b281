#pragma once

// The files, paths and variables that scripts written for ParallelCluster or the Cluster Toolkit expect on a node.

#include "agent/boot.h"

namespace neap::agent {

// A directory, a link or a file.
struct Fixture {
  Path path;
  Path target;                         // of a link
  std::optional<std::string> content;  // of a file
  std::string owner;                   // of a directory; root, if empty
};

struct Surroundings {
  slurm::Installation slurm;
  Address head;
  bool has_cloud_dns = false;  // which resolves ip-10-0-0-5
  int cpus = 0;                // of this machine, for a node whose shape the spec does not hold
  Path shared_root;            // a directory that all nodes share, as this node reaches it
};

// Only the head is given the shared directories themselves; the other nodes get links to them.
std::vector<Fixture> fixtures_for(const NodeConfig& config, const Surroundings& around);
// Below `root`. What the image or a script has put in a link's place stays.
Result<> install_fixture(const Fixture& fixture, const Path& root = "/");

// Can be repeated. A path that the image does not let it write is named in the boot log, and fails no boot.
Result<> follow_conventions(Boot& boot);

// What `script` finds in its environment when it runs as OnNodeStart, OnNodeConfigured or OnNodeUpdated.
Environment action_environment(const NodeConfig& config, std::string_view action, const Script& script);

}  // namespace neap::agent
