#pragma once

#include "cli/arguments.h"
#include "cli/outcome.h"

namespace neap::cli {

Result<Outcome> init(const Arguments& arguments);
Result<Outcome> check(const Arguments& arguments);
Result<Outcome> plan(const Arguments& arguments);
Result<Outcome> up(const Arguments& arguments);
Result<Outcome> down(const Arguments& arguments);
Result<Outcome> list(const Arguments& arguments);
Result<Outcome> status(const Arguments& arguments);
Result<Outcome> logs(const Arguments& arguments);
// exec and ssh. Without --json the process becomes the command.
Result<Outcome> visit(const Arguments& arguments);

}  // namespace neap::cli
