#pragma once

#include "provider/gcp/graph.h"
#include "provider/gcp/site.h"
#include "provider/instances.h"

namespace neap::provider::gcp {

// A request, with all that is needed to carry it out.
struct Batch {
  LaunchRequest request;
  Spec spec;
  Group group;
  Part source;  // its template
  Incarnation incarnation;
};

// Pure. What a group's VMs are labelled with; the digest tells when they are out of date.
Labels node_labels(const ClusterName& cluster, const Group& group);
// Pure. The same token gives the same names, so Google itself refuses a second set.
std::vector<std::string> names_in(const Batch& batch);
// Pure. A bulkInsert in that zone, or in all of the group's if it is empty.
Call bulk_request(const Batch& batch, const std::string& zone, const std::vector<std::string>& zones_of_region);

// Returns once Google has finished. An error means that the outcome is unknown.
Result<LaunchOutcome> launch_batch(const Site& site, const Batch& batch);

}  // namespace neap::provider::gcp
