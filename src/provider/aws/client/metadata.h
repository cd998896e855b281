#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/error.h"

namespace neap::provider::aws {

// The instance metadata service, version 2. Never through a proxy. For any number of threads.
class Metadata {
 public:
  Metadata();
  ~Metadata();

  // `path` starts after /latest/: "meta-data/instance-id". None for a 404.
  Result<std::optional<std::string>> get(std::string_view path);

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace neap::provider::aws
