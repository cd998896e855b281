#pragma once

#include "cli/scripts.h"

namespace neap::cli {

// Reads into the order the secrets that only the operator has: those in a blueprint itself, and on `local` those that a
// --map finds. A local cluster goes without, with a note, whatever needs another. Gives the maps that it has not used.
std::vector<ScriptMap> gather_secrets(deploy::Order& order, std::vector<ScriptMap> maps, formats::Reading& reading);

}  // namespace neap::cli
