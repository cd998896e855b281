#pragma once

#include <map>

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

// A login pool's SSH host keys, by file name. They outlive its nodes, so its users never see a changed key.
using HostKeys = std::map<std::string, std::string>;
Result<HostKeys> load_or_make_host_keys(const Path& directory, const std::string& pool);

}  // namespace neap::controller
