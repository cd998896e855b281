#pragma once

// What goes on after create-cluster, update-cluster and delete-cluster have returned.

#include "cli/down.h"
#include "cli/pcluster/standing.h"
#include "cli/up.h"

namespace neap::cli::pcluster {

struct Commission {
  Deed deed = Deed::creation;
  std::string arn;      // unless an earlier operation has given one
  std::string content;  // of the file
  Tags tags;
  bool rolls_back = false;  // a failed creation
  // Called once the operation is on record, so that whoever asks next is told of it.
  std::function<void(const Operation&)> accepted;
};

// An error means that it was never accepted. How it ended is in the record.
Result<> bring_about(Prepared& prepared, const Commission& commission);
// A cluster whose store cannot take the record is deleted all the same, without being accepted first.
Result<> do_away_with(NamedCluster& named, const Commission& commission);

}  // namespace neap::cli::pcluster
