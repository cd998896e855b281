#pragma once

#include "cli/arguments.h"
#include "cli/outcome.h"
#include "cli/syntax/syntax.h"

namespace neap::cli::gcluster {

struct Order {
  std::string called;  // gcluster or ghpc
  Invocation given;
  Arguments arguments;  // the same for the native verbs
};

Result<Outcome> expand_blueprint(const Order& order);
Result<Outcome> create_folder(const Order& order);
Result<Outcome> deploy_cluster(const Order& order);
Result<Outcome> destroy_cluster(const Order& order);

}  // namespace neap::cli::gcluster
