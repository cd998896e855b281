#pragma once

// What is known of a cluster, in ParallelCluster's words. Pure.

#include "cli/pcluster/operation.h"
#include "deploy/health.h"

namespace neap::cli::pcluster {

struct Sighting {
  Recollection last;
  std::optional<deploy::Health> health;
  // The rest is looked up only if there is neither.
  bool has_parts = false;  // other than a store and kept data
  std::optional<LeaseRecord> lease;
  bool is_leased = false;
  bool is_being_deleted_here = false;
};

enum class Stage { in_progress, complete, failed };

struct Standing {
  Deed deed = Deed::creation;
  Stage stage = Stage::in_progress;
  std::vector<Cause> causes;
  bool is_rolled_back = false;

  std::string cluster_status() const;
  // CloudFormation's word for it.
  std::string stack_status() const;
  std::string reason() const;
};

// None if there is no such cluster.
std::optional<Standing> standing_of(const Sighting& seen);
std::string_view fleet_status_of(const Sighting& seen);
// The file that the cluster runs by, unless `neap up` has given it another.
std::optional<GivenFile> file_of(const Sighting& seen);

// One for each error.
std::vector<Cause> causes_of(std::span<const Finding> findings, const Spec& spec);
// The cause and the fix, as one text.
std::string sentence_of(const Finding& finding);

}  // namespace neap::cli::pcluster
