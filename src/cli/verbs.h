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
Result<Outcome> watch_status(const Arguments& arguments);
Result<Outcome> logs(const Arguments& arguments);
Result<Outcome> why(const Arguments& arguments);
Result<Outcome> events(const Arguments& arguments);
Result<Outcome> doctor(const Arguments& arguments);
Result<Outcome> stop_or_start(const Arguments& arguments);
// Only asks the controller.
Result<Desired> request_fleet(provider::Cluster& cluster, bool stops);
Result<Outcome> inject(const Arguments& arguments);
Result<Outcome> replay_trace(const Arguments& arguments);
Result<Outcome> leftovers(const Arguments& arguments);
// All of its verbs.
Result<Outcome> image(const Arguments& arguments);
// exec and ssh. Without --json the process becomes the command.
Result<Outcome> visit(const Arguments& arguments);

std::string describe_teardown(const ClusterName& name, const provider::Location& location,
                              const deploy::Teardown& teardown, bool loses_home = false);

}  // namespace neap::cli
