#pragma once

// The cluster that a verb is about.

#include "cli/locate.h"
#include "cli/pcluster/request.h"
#include "cli/pcluster/standing.h"

namespace neap::cli::pcluster {

struct Target : NamedCluster {
  Sighting seen;
  std::optional<Standing> standing;  // none if there is no such cluster
  std::string region;                // as the replies name it

  Result<> look();
  std::string arn() const;
  // The shape that ParallelCluster calls a cluster's summary.
  Document summary() const;
};

// The region that the flag or the environment names, if any.
std::string region_asked(const Request& request);
Result<provider::Location> place_asked(const Request& request);
Result<Target> look_at(const Request& request, const provider::Location& location, const ClusterName& name);
// The one that --cluster-name names. It is an error if there is none.
Result<Target> existing_target(const Request& request);

std::string arn_of(const provider::Location& location, const Spec& spec, std::string_view id);

// While it lives, this machine knows that a deletion is not over, although the store that says so has gone.
class DeletionMark {
 public:
  static Result<DeletionMark> set(const NamedCluster& named);
  static bool is_set(const NamedCluster& named);
  DeletionMark(DeletionMark&&) noexcept = default;
  ~DeletionMark();

 private:
  DeletionMark(Path path, Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}
  Path path_;
  Fd lock_;
};

Result<Document> describe(Target& target);

}  // namespace neap::cli::pcluster
