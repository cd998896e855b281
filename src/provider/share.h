#pragma once

#include <string>

namespace neap::provider {

// A file system that a node mounts over the network.
struct Share {
  std::string name;
  std::string path;
  std::string fs_type;         // as `mount -t` takes it: nfs, nfs4, efs, lustre or gcsfuse
  std::string server;          // a host name or an address, for Lustre with or without "@tcp"; or a bucket
  std::string remote;          // the path there; for Lustre "/" and the mount name
  std::string options;         // as `mount -o` takes them
  std::string server_version;  // of Lustre, if it is known: "2.15"
  bool operator==(const Share&) const = default;
};

}  // namespace neap::provider
