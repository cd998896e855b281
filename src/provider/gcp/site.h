#pragma once

#include "provider/cloud/calls.h"
#include "provider/gcp/client/api.h"
#include "provider/gcp/marks.h"

namespace neap::provider::gcp {

// Where one cluster is. Cheap to copy, and for any number of threads.
struct Site {
  std::shared_ptr<Api> api;
  std::string project;
  std::string project_number;  // on the operator's side
  ClusterName cluster;
  Path home;                 // likewise: NEAP_HOME
  std::string image_bucket;  // in place of a cluster's, for the work on an image

  std::string bucket() const { return image_bucket.empty() ? store_name(project, cluster) : image_bucket; }
  // "projects/<project>/<rest>"
  std::string link(std::string_view rest) const { return fmt::format("projects/{}/{}", project, rest); }
  bool owns(const Value& resource) const { return stamp_on(resource).value_or(Stamp{}).cluster == cluster; }
};

}  // namespace neap::provider::gcp
