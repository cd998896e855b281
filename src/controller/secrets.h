#pragma once

#include "base/files.h"
#include "net/identity.h"

namespace neap::controller {

// Made on the head at its first boot. They never leave its state volume but to enrolled nodes.
struct Secrets {
  net::Identity authority;
  net::Fingerprint fingerprint;
  std::string munge_key;
};

Result<Secrets> load_or_make_secrets(const Path& directory);

}  // namespace neap::controller
