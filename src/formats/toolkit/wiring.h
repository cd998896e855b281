#pragma once

// Gives each module its inputs: from its settings, the modules that it uses, the variables and its defaults.

#include "formats/toolkit/blueprint.h"
#include "formats/toolkit/scripts.h"

namespace neap::formats::toolkit {

struct WiredModule {
  const Module* module = nullptr;
  Value inputs;  // all that it has of those that it declares, and neap_module, which is its id
  Value::Map outputs;
  std::set<std::size_t> sources;  // the modules whose outputs it takes
  Report caveats{""};             // findings that matter only if it is part of the cluster
};

struct Wired {
  std::string deployment_name;
  Value labels;                      // the variable
  std::vector<WiredModule> modules;  // as in the blueprint
};

// On `local` a blueprint may leave its project and its place empty, as published ones do.
Wired wire(const Blueprint& blueprint, ProviderKind provider, const Workshop& workshop);

}  // namespace neap::formats::toolkit
