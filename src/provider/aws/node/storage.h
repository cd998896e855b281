#pragma once

// /home and the file's storage, on a node.

#include "provider/aws/node/identity.h"
#include "provider/aws/storage/locator.h"

namespace neap::provider::aws {

// Pure. For storage that neap makes, `made` says where it is; for a volume, its server is the head.
Share share_of(const Mount& mount, const Locator& made);

class NodeStorage {
 public:
  NodeStorage(const NodeConfig& config, InstanceIdentity self, Address head)
      : config_(config), self_(std::move(self)), head_(std::move(head)) {}

  std::vector<Share> shares() const;
  // `networks` are the CIDR blocks that a head serves.
  Result<> mount_all(std::span<const std::string_view> networks) const;

 private:
  bool serves(const Mount& mount) const { return config_.role == Role::head && mount.kind == "ebs"; }
  Result<Locator> locate(const Mount& mount, Duration patience) const;
  Result<> mount_one(const Mount& mount) const;
  Result<> mount_from_network(const Mount& mount) const;
  Result<> mount_from_volumes(const Mount& mount) const;

  const NodeConfig& config_;
  InstanceIdentity self_;
  Address head_;
};

// On the head, for one of the file's volumes.
Result<> stop_serving(const Mount& mount);

}  // namespace neap::provider::aws
