#pragma once

#include "cli/arguments.h"
#include "deploy/deployer.h"
#include "formats/reading.h"

namespace neap::cli {

struct ScriptSources {
  Path folder;  // of the cluster's file
  std::vector<ScriptMap> maps;
  bool skip = false;
};

// Reads each script that is on this machine into the order, and likewise the file for slurm.conf. Those that no node
// can fetch either are taken out of the spec, with a finding.
void gather_scripts(deploy::Order& order, const ScriptSources& sources, formats::Reading& reading);

// For a path that a cluster file gives.
Result<std::string> read_named_file(const Path& path, std::size_t limit);

// The map with the longest prefix that ends where a part of the URL does.
const ScriptMap* map_for(std::string_view url, std::span<const ScriptMap> maps);
Path mapped_path(std::string_view url, const ScriptMap& map);

}  // namespace neap::cli
