#pragma once

// The deployment folder. It holds the blueprint as it was meant and the files that it names, but no state.

#include <map>

#include "cli/cluster_file.h"

namespace neap::cli::gcluster {

struct Deployment {
  std::string expanded;
  std::map<std::string, std::string> files;  // by the path that the blueprint gives
  std::string instructions;
};

// `artifacts` is where -a points, if anywhere.
Path blueprint_in(const Path& folder, const Path& artifacts = {});
FileReader staged_files_of(const Path& folder);

enum class Overwrite { nothing, own_folder, any_folder };
// It touches only .ghpc and instructions.txt.
Result<> write_folder(const Path& folder, const Deployment& deployment, Overwrite overwrite);
// Whether the real gcluster has deployed from it.
bool has_terraform_state(const Path& folder);

}  // namespace neap::cli::gcluster
