#pragma once

#include <optional>

#include "provider/cloud/link_local.h"

namespace neap::provider::gcp {

// A VM's metadata server. For any number of threads.
class Metadata {
 public:
  // `path` is below /computeMetadata/v1/.
  Result<std::string> get(std::string_view path);

 private:
  LinkLocalClient client_;
};

}  // namespace neap::provider::gcp
