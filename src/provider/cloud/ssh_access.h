#pragma once

#include "provider/provider.h"

namespace neap::provider {

// By SSH to the head, and from there to any other node.
class SshAccess final : public Access {
 public:
  // The arguments of the `neap internal` helper that joins its standard streams to that head's sshd.
  using Tunnel = std::function<Result<std::vector<std::string>>(const InstanceId& head)>;

  // `place` is a name that no other cluster has.
  SshAccess(Path home, std::string place, std::unique_ptr<ObjectStore> store, Tunnel tunnel)
      : home_(std::move(home)), place_(std::move(place)), store_(std::move(store)), tunnel_(std::move(tunnel)) {}

  Result<Command> exec(const Visit& visit) override;
  Result<Command> ssh(const Visit& visit) override;

 private:
  Result<Command> run_on(const Visit& visit, std::string command_line);

  Path home_;
  std::string place_;
  std::unique_ptr<ObjectStore> store_;
  Tunnel tunnel_;
};

// Puts in the store what a head reads at its first boot: its program, and the SSH key of the NEAP_HOME `home`. Gives
// the program's digest.
Result<std::string> stock_store(const Path& home, ObjectStore& store, Architecture architecture);

}  // namespace neap::provider
