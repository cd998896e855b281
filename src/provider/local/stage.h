#pragma once

// What the host process makes instances from: images, storage and the program. It can be added to while they run.
// All of this works in the cluster's folder.

#include <map>

#include "provider/local/documents.h"

namespace neap::provider::local {

// What is to be staged, gathered where the operator's paths are still in reach.
struct Supplies {
  std::map<System, sandbox::ImageSource> images;
  std::vector<std::string> storage;
  std::string program;  // the staged one stays, if empty
};

// The bytes of the program with that SHA-256 from the store, or else of this one.
Result<std::string> read_program(const std::string& digest);

// These need the host process's user, mount and PID namespaces.
Result<> make_stage();
Result<> put_on_stage(Supplies& supplies);
// None if it is not staged.
Result<std::optional<StagedSystem>> find_on_stage(const System& system);

}  // namespace neap::provider::local
