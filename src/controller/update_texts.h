#pragma once

#include "fleet/hosts_table.h"
#include "net/http.h"

namespace neap::controller {

// Encodes Updates. Their addresses grow with the cluster, so all agents that lack the same ones share one text of them.
class UpdateTexts {
 public:
  // `own` with what `hosts` has gained since `cursor`.
  net::Response encode_for(const Update& own, const fleet::HostsTable& hosts, const HostsCursor& cursor);

 private:
  HostsCursor reached_;
  std::map<std::int64_t, std::shared_ptr<const std::string>> endings_;  // by the version that they follow
};

}  // namespace neap::controller
