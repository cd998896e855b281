#pragma once

// The checks that need the cloud, for `check --online` and `up`.

#include "cli/cluster_file.h"

namespace neap::cli {

class OnlineCheck {
 public:
  OnlineCheck(std::map<std::string, Place> places, bool precedes_up)
      : places_(std::move(places)), precedes_up_(precedes_up) {}

  // Takes the file's warnings of storage that AWS refuses, to fail with them before the rest is made and billed.
  void adopt_limits(ClusterFile& file);
  // Runs them beside deploy::propose. Before `up`, an error among their findings is a failure too.
  Result<deploy::Proposal> propose(provider::Cluster& cluster, const Spec& spec);
  // Those not taken yet.
  std::vector<Finding> take_findings();
  // With the place of the first thing that it names, if the file has that.
  Finding placed(Finding finding) const;

 private:
  std::map<std::string, Place> places_;
  bool precedes_up_;
  std::vector<Finding> limits_;
  std::vector<Finding> findings_;
};

}  // namespace neap::cli
