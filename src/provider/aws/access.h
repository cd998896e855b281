#pragma once

#include "provider/aws/bucket_store.h"
#include "provider/provider.h"

namespace neap::provider::aws {

// By SSH to the head, directly or through Session Manager, and from there to any other node.
class SshAccess final : public Access {
 public:
  explicit SshAccess(Site site) : site_(std::move(site)) {}

  Result<Command> exec(const Visit& visit) override;
  Result<Command> ssh(const Visit& visit) override;

 private:
  Result<Command> run_on(const Visit& visit, std::string command_line);

  Site site_;
};

// Puts the public half of this NEAP_HOME's SSH key in the store, making the key if need be. Gives its key there.
Result<std::string> offer_operator_key(const Site& site, BucketStore& store);

}  // namespace neap::provider::aws
