#pragma once

// The stages of `down`, without its question and its output.

#include <set>

#include "cli/locate.h"
#include "cli/outcome.h"

namespace neap::cli {

// Whose habit decides about storage of which the file says nothing.
enum class Habit { keep_storage, delete_storage };

struct Demolition {
  bool deletes_all_data = false;
  std::set<provider::ResourceKey> forfeited;
  deploy::Teardown teardown;
  bool loses_home = false;  // with the head's volume
  std::optional<Desired> desired;
  Prices prices;
};

// Changes nothing.
Result<Demolition> plan_down(provider::Cluster& cluster, bool delete_data, Habit habit);
Result<Outcome> demolish(NamedCluster& named, const Demolition& demolition, const deploy::Progress& progress);

// The whole verb.
Result<Outcome> down_with(const Arguments& arguments, Habit habit);

}  // namespace neap::cli
